// Wires the commands to their views. The server starts with the first NIR document, or the first command.
import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { detect } from "./detection";
import { atCursor, closeTabsOf, isChecked } from "./editors";
import { Excerpts } from "./excerpts";
import { Graphs } from "./graph";
import { PassLog } from "./log";
import { StaleMarks } from "./marks";
import { PassPicker } from "./passes";
import { Previews } from "./previews";
import type { Show } from "./protocol";
import { Server, messageOf, plain } from "./server";
import type { Row } from "./tree";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context.extensionUri));
  const marks = new StaleMarks();
  const excerpts = new Excerpts(server, marks);
  const [previews, graphs] = [new Previews(server, marks), new Graphs(server)];
  const [picker, log] = [new PassPicker(server, excerpts), new PassLog(server, excerpts)];

  const show = ({ view, target = "gfx1030", ...at }: Show): Promise<void> =>
    view === "preview"
      ? previews.show(at, target)
      : view === "graph"
        ? graphs.show(at)
        : view === "logDiff"
          ? log.showDiff(at)
          : log.search(view, at.uri);

  const onOpen = (document: vscode.TextDocument): void => {
    if (isChecked(document)) {
      void server.start();
    } else {
      detect(document);
    }
  };
  vscode.workspace.textDocuments.forEach(onOpen);

  context.subscriptions.push(
    server,
    previews,
    graphs,
    log,
    excerpts,
    marks,
    vscode.workspace.onDidOpenTextDocument(onOpen),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      detect(document, contentChanges.map(({ text }) => text).join("\n"));
    }),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("nir")) {
        await (event.affectsConfiguration("nir.server.path") ? server.restart() : server.reconfigure());
      }
    }),
    command("nir.show", show),
    command("nir-lsp.previewAmd", () => previews.show(atCursor(), "gfx1030")),
    command("nir-lsp.previewAgx", () => previews.show(atCursor(), "g13")),
    command("nir-lsp.graph", () => graphs.show(atCursor())),
    command("nir-lsp.pickPass", () => picker.pick(atCursor())),
    command("nir-lsp.applyShownPass", (after?: vscode.Uri) => picker.apply(after)),
    command("nir-lsp.showLog", (file?: vscode.Uri) => log.show(file)),
    command("nir-lsp.logDiff", () => log.showDiff(atCursor())),
    command("nir-lsp.firstInvalid", () => log.search("firstInvalid")),
    command("nir-lsp.firstBehaviourChange", () => log.search("firstBehaviourChange")),
    command("nir-lsp.firstInvalidListed", () => log.searchListed("firstInvalid")),
    command("nir-lsp.firstBehaviourChangeListed", () => log.searchListed("firstBehaviourChange")),
    command("nir-lsp.sortLog", log.toggleOrder.bind(log)),
    command("nir-lsp.goToCopy", ({ place }: Row) => place && log.goToCopy(place)),
    command("nir-lsp.closeStale", closeTabsOf),
    command("nir-lsp.restart", () => server.restart()),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** Registers a command whose failure is a sentence for the user. */
function command(name: string, run: (argument: never) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(name, async (argument: unknown) => {
    try {
      await run(argument as never);
    } catch (error) {
      if (!(error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)) {
        void vscode.window.showErrorMessage(plain(messageOf(error)));
      }
    }
  });
}
