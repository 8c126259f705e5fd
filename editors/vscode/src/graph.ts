// One panel for each shader's control-flow graph. It follows the file, and a click on a block goes to it.
import { randomUUID } from "node:crypto";

import * as vscode from "vscode";

import { columnBeside, goTo } from "./editors";
import { type Subject, page } from "./page";
import type { At, Graph } from "./protocol";
import type { Server } from "./server";
import { Watch } from "./watch";

const VIEW_TYPE = "nir-lsp.graph";
const TYPING_PAUSE_MS = 400;

export class Graphs implements vscode.WebviewPanelSerializer<{ subject?: Subject } | undefined>, vscode.Disposable {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  private readonly serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this);

  constructor(private readonly server: Server) {}

  async show(at: At): Promise<void> {
    const graph = await this.server.ask("graph", at);
    const subject = { uri: at.uri, shader: graph.shader };
    const known = this.panels.get(keyOf(subject));
    if (known) {
      known.reveal(undefined, true);
      return;
    }
    const place = { viewColumn: columnBeside(at.uri), preserveFocus: true };
    const options = { enableScripts: true, localResourceRoots: [] };
    await this.run(vscode.window.createWebviewPanel(VIEW_TYPE, titleOf(graph), place, options), subject);
  }

  /** VS Code calls this only when a restored tab comes into view, so the user may have opened its twin by then. */
  async deserializeWebviewPanel(panel: vscode.WebviewPanel, state?: { subject?: Subject }): Promise<void> {
    if (state?.subject) {
      this.panels.get(keyOf(state.subject))?.dispose();
      await this.run(panel, state.subject);
    } else {
      panel.dispose();
    }
  }

  private async run(panel: vscode.WebviewPanel, subject: Subject): Promise<void> {
    // With one nonce, a graph that didn't change gives the same page, which VS Code doesn't load again.
    const nonce = randomUUID();
    let graph: Graph | undefined;
    const watch = new Watch(subject.uri, {
      pauseMs: TYPING_PAUSE_MS,
      isHidden: () => !panel.visible,
      ask: (token) => this.server.ask("graph", subject, token),
      show: (answer) => {
        graph = answer instanceof Error ? graph : answer;
        panel.title = graph ? titleOf(graph) : panel.title;
        panel.webview.html = page(subject, nonce, graph, answer instanceof Error ? answer.message : undefined);
      },
    });
    const subscriptions = vscode.Disposable.from(
      watch,
      panel.onDidChangeViewState(watch.catchUp.bind(watch)),
      panel.webview.onDidReceiveMessage(async (line: number) => {
        if (watch.isCurrent) {
          await goTo(subject.uri, line);
        }
      }),
    );
    this.panels.set(keyOf(subject), panel);
    panel.onDidDispose(() => {
      subscriptions.dispose();
      this.panels.delete(keyOf(subject));
    });
    await watch.refresh();
  }

  dispose(): void {
    this.serializer.dispose();
  }
}

function keyOf({ uri, shader }: Subject): string {
  return `${shader} ${uri}`;
}

function titleOf({ name }: Graph): string {
  return `Graph of ${name}`;
}
