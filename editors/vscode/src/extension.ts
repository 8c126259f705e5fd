// Wires the commands to their views. The server starts with the first NIR document, or the first command.
import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { Checkout } from "./checkout";
import { Comparison } from "./compare";
import { detect } from "./detection";
import { atCursor, closeTabsOf, isChecked } from "./editors";
import { Excerpts } from "./excerpts";
import { exportTest } from "./export";
import { Faults } from "./fault";
import { Graphs } from "./graph";
import { PassLog } from "./log";
import { StaleMarks } from "./marks";
import { PassPicker } from "./passes";
import { Pressures } from "./pressure";
import { Previews } from "./previews";
import type { At, Found, Show } from "./protocol";
import { RelatedLines } from "./related";
import type { Row } from "./rows";
import { Server, messageOf, plain } from "./server";
import { Traces } from "./trace";
import { verify } from "./verify";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const checkout = new Checkout(context.workspaceState);
  const server = (running = new Server(context.extensionUri, checkout));
  const marks = new StaleMarks();
  const excerpts = new Excerpts(server, marks);
  const [previews, graphs] = [new Previews(server, marks), new Graphs(server)];
  const [faults, related, traces] = [new Faults(server, excerpts), new RelatedLines(server), new Traces(server)];
  const [comparison, pressures] = [new Comparison(server, excerpts), new Pressures(server)];
  const [picker, log] = [new PassPicker(server, excerpts), new PassLog(server, excerpts, faults)];

  const show = ({ view, target = "amd", ...at }: Show): Promise<void> =>
    ({
      preview: () => previews.show(at, target),
      verify: () => verify(server, excerpts, at),
      export: () => exportTest(server, at),
      graph: () => graphs.show(at),
      slice: () => related.showSlice(at),
      pressure: () => pressures.show(at),
      liveValues: () => related.showLiveValues(at),
      trace: () => traces.show(at),
      stopTrace: () => traces.stop(at),
      logDiff: () => log.showDiff(at),
      logValues: () => faults.showValues(at),
      logReduce: () => faults.reduce(at),
      firstInvalid: () => log.search("firstInvalid", at.uri),
      firstBehaviourChange: () => log.search("firstBehaviourChange", at.uri),
    })[view]();

  /** In a diff or a single shader, that is the copy in its log. */
  const copyInFront = (): At => excerpts.originOf(String(vscode.window.activeTextEditor?.document.uri)) ?? atCursor();
  const restart = async (): Promise<void> => {
    traces.forgetAll();
    await server.restart();
  };

  const follow = async (offer: Promise<boolean>): Promise<void> => {
    if (await offer) {
      await server.reconfigure();
    }
  };

  const onOpen = (document: vscode.TextDocument): void => {
    if (isChecked(document)) {
      void server.start();
      void follow(checkout.offerOnce());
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
    faults,
    related,
    comparison,
    pressures,
    traces,
    excerpts,
    marks,
    vscode.workspace.onDidOpenTextDocument(onOpen),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      detect(document, contentChanges.map(({ text }) => text).join("\n"));
    }),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("nir")) {
        await (event.affectsConfiguration("nir.server.path") ? restart() : server.reconfigure());
      }
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(async () => {
      await server.reconfigure();
      vscode.workspace.textDocuments.filter(isChecked).forEach(onOpen);
    }),
    command("nir.show", show),
    command("nir-lsp.previewAmd", () => previews.show(atCursor(), "amd")),
    command("nir-lsp.previewTarget", () => previews.pickTarget(atCursor())),
    command("nir-lsp.previewAgx", () => previews.show(atCursor(), "g13")),
    command("nir-lsp.previewDriver", () => previews.show(atCursor(), "driver")),
    command("nir-lsp.verify", () => verify(server, excerpts, copyInFront())),
    command("nir-lsp.export", () => exportTest(server, atCursor())),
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
    command("nir-lsp.goToCopy", ({ place }: Row) => place && excerpts.goTo(place)),
    command("nir-lsp.goToFault", ({ uri, found }: { uri: string; found: Found }) => faults.goTo(uri, found)),
    command("nir-lsp.logValues", () => faults.showValues(copyInFront())),
    command("nir-lsp.logReduce", () => faults.reduce(copyInFront())),
    command("nir-lsp.trace", () => traces.show(atCursor())),
    command("nir-lsp.chooseThread", () => traces.chooseThread(atCursor())),
    command("nir-lsp.chooseIteration", () => traces.chooseIteration(atCursor())),
    command("nir-lsp.stopTrace", () => traces.stop(atCursor())),
    command("nir-lsp.slice", () => related.showSlice(atCursor())),
    command("nir-lsp.liveValues", () => related.showLiveValues(atCursor())),
    command("nir-lsp.clearSlice", related.clear.bind(related)),
    command("nir-lsp.pressure", () => pressures.toggle(atCursor())),
    command("nir-lsp.goToPeak", async () => related.showLiveValues(await pressures.goToPeak(atCursor()))),
    command("nir-lsp.compare", (clicked?: vscode.Uri, selected?: vscode.Uri[]) =>
      comparison.choose(selected ?? (clicked ? [clicked] : [])),
    ),
    command("nir-lsp.comparePair", comparison.showPair.bind(comparison)),
    command("nir-lsp.goToUnpaired", comparison.goTo.bind(comparison)),
    command("nir-lsp.compareBy", comparison.judgeBy.bind(comparison)),
    command("nir-lsp.swapRuns", comparison.swap.bind(comparison)),
    command("nir-lsp.compareAgain", comparison.refresh.bind(comparison)),
    command("nir-lsp.closeComparison", comparison.close.bind(comparison)),
    command("nir-lsp.closeStale", closeTabsOf),
    command("nir-lsp.useMesa", () => follow(checkout.offer())),
    command("nir-lsp.restart", restart),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** Registers a command whose failure is a sentence for the user. */
function command(name: string, run: (...parameters: never[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(name, async (...parameters: unknown[]) => {
    try {
      await run(...(parameters as never[]));
    } catch (error) {
      if (!(error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)) {
        void vscode.window.showErrorMessage(plain(messageOf(error)));
      }
    }
  });
}
