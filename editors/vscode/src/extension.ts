// Wires the commands to their views. The server starts with the first NIR document, or the first command.
import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { isLogWithNir } from "./detection";
import { atCursor, isChecked } from "./editors";
import { showGraph } from "./graph";
import { PassLog } from "./log";
import { PassPicker } from "./passes";
import { Previews } from "./preview";
import type { Copy, Show } from "./protocol";
import { Server, messageOf, plain } from "./server";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context.extensionUri));
  const [previews, picker, log] = [new Previews(server), new PassPicker(server), new PassLog(server)];

  const show = ({ view, target = "gfx1030", ...at }: Show): Promise<void> =>
    view === "preview"
      ? previews.show(at, target)
      : view === "graph"
        ? showGraph(server, at)
        : view === "logDiff"
          ? log.showDiff(at)
          : log.search(view, at.uri);

  const onOpen = (document: vscode.TextDocument): void => {
    if (isChecked(document)) {
      void server.start();
    } else if (isLogWithNir(document)) {
      void vscode.languages.setTextDocumentLanguage(document, "nir");
    }
  };
  vscode.workspace.textDocuments.forEach(onOpen);

  context.subscriptions.push(
    server,
    previews,
    picker,
    log,
    vscode.workspace.onDidOpenTextDocument(onOpen),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("nir")) {
        await (event.affectsConfiguration("nir.server.path") ? server.restart() : server.reconfigure());
      }
    }),
    command("nir.show", show),
    command("nir-lsp.previewAmd", () => previews.show(atCursor(), "gfx1030")),
    command("nir-lsp.previewAgx", () => previews.show(atCursor(), "g13")),
    command("nir-lsp.graph", () => showGraph(server, atCursor())),
    command("nir-lsp.pickPass", () => picker.pick(atCursor())),
    command("nir-lsp.applyShownPass", (after?: vscode.Uri) => picker.apply(after)),
    command("nir-lsp.showLog", (file?: vscode.Uri) => log.show(file)),
    command("nir-lsp.logDiff", () => log.showDiff(atCursor())),
    command("nir-lsp.firstInvalid", () => log.search("firstInvalid")),
    command("nir-lsp.firstBehaviourChange", () => log.search("firstBehaviourChange")),
    command("nir-lsp.sortLog", log.toggleOrder.bind(log)),
    command("nir-lsp.goToCopy", (copy: Copy) => log.goToCopy(copy)),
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
