// Finding, starting and asking the server.
import * as vscode from "vscode";
import { DidChangeConfigurationNotification, ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";
import which from "which";

import type { Checkout } from "./checkout";
import { resolveThoseInView } from "./lenses";
import type { Commands } from "./protocol";

/** The schemes whose NIR documents the server checks. The two sides of a diff are only for reading. */
export const CHECKED_SCHEMES = ["file", "untitled", "nir-shader"];

export class Server implements vscode.Disposable {
  private started?: Promise<LanguageClient>;
  private readonly output = vscode.window.createOutputChannel("Mesa NIR");

  constructor(
    private readonly extension: vscode.Uri,
    private readonly checkout: Checkout,
  ) {}

  /** Starts the server unless it runs. If it cannot, the user is told once, and every request fails. */
  start(): Promise<LanguageClient> {
    if (!this.started) {
      this.started = this.launch();
      this.started.catch((error: unknown) => void offerSettings(error));
    }
    return this.started;
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start().catch(() => undefined);
  }

  /** Sends a running server the settings, so that they hold for the very next request. */
  async reconfigure(): Promise<void> {
    const settings = { nir: this.settings() };
    await (await this.started)?.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  async stop(): Promise<void> {
    const stopping = this.started;
    this.started = undefined;
    await stopping?.then((client) => client.dispose()).catch(() => undefined);
  }

  dispose(): void {
    this.output.dispose();
  }

  async ask<Name extends keyof Commands>(
    name: Name,
    argument: Commands[Name][0],
    token?: vscode.CancellationToken,
  ): Promise<Commands[Name][1]> {
    const parameters = { command: `nir.${name}`, arguments: [argument] };
    return (await (await this.start()).sendRequest(ExecuteCommandRequest.type, parameters, token)) as Commands[Name][1];
  }

  /** Likewise, under a notification with a button that cancels. */
  async askAtLength<Name extends keyof Commands>(
    title: string,
    name: Name,
    argument: Commands[Name][0],
  ): Promise<Commands[Name][1]> {
    return vscode.window.withProgress(
      { title: plain(title), location: vscode.ProgressLocation.Notification, cancellable: true },
      (_, token) => this.ask(name, argument, token),
    );
  }

  private settings(): object {
    return { ...vscode.workspace.getConfiguration().get<object>("nir"), mesa: this.checkout.folder() };
  }

  private async launch(): Promise<LanguageClient> {
    const client: LanguageClient = new LanguageClient(
      "nir",
      "Mesa NIR",
      { command: await this.find() },
      {
        documentSelector: CHECKED_SCHEMES.map((scheme) => ({ scheme, language: "nir" })),
        initializationOptions: { clientViews: true, mesa: this.checkout.folder() },
        outputChannel: this.output,
        middleware: {
          workspace: { configuration: ({ items }) => items.map(() => this.settings()) },
          provideCodeLenses: async (document, token, next) =>
            resolveThoseInView(client, document, (await next(document, token)) ?? [], token),
        },
      },
    );
    await client.start();
    return client;
  }

  /** VS Code leaves an untrusted workspace's value out of the setting, as package.json asks. */
  private async find(): Promise<string> {
    const chosen = vscode.workspace.getConfiguration("nir").get<string>("server.path", "");
    const bundled = vscode.Uri.joinPath(this.extension, "server", "nir-lsp").fsPath;
    for (const candidate of chosen ? [chosen] : [bundled, "nir-lsp"]) {
      const found = await which(candidate, { nothrow: true });
      if (found) {
        return found;
      }
    }
    throw new Error(
      chosen
        ? `The setting nir.server.path is "${chosen}", which is not a program. Correct it, or clear it to use the bundled server.`
        : "The nir-lsp server was not found. Run `cargo install --locked --path lsp` in its repository, or set nir.server.path.",
    );
  }
}

async function offerSettings(error: unknown): Promise<void> {
  if (await vscode.window.showErrorMessage(plain(messageOf(error)), "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "nir.server.path");
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Text for a notification, in which `[a](command:b)` from a user's file would become a link. */
export function plain(text: string): string {
  return text.replaceAll("](", "] (");
}
