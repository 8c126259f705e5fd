// The panel with a shader's control-flow graph. It follows edits, and a click on a block goes to it.
import { randomUUID } from "node:crypto";

import * as vscode from "vscode";

import { FONT_SIZE, draw, escapeHtml } from "./drawing";
import { Debounced, fileName, goTo } from "./editors";
import type { At, FunctionGraph } from "./protocol";
import type { Server } from "./server";

const TYPING_PAUSE_MS = 400;

const STYLE = `
  h2 { font-size: 1em; margin: 12px 0 6px; }
  svg { display: block; margin: auto; font: ${FONT_SIZE}px var(--vscode-editor-font-family), monospace; }
  svg.fitted { max-width: 100%; height: auto; }
  text { fill: var(--vscode-editor-foreground); white-space: pre; }
  .block { cursor: pointer; outline: none; }
  .block rect { fill: var(--vscode-editorWidget-background); stroke: var(--vscode-descriptionForeground); }
  .block text:first-of-type { font-weight: bold; fill: var(--vscode-textLink-foreground); }
  .block.divergent rect { stroke: var(--vscode-charts-yellow); }
  .block:hover rect, .block:focus rect { stroke: var(--vscode-focusBorder); stroke-width: 2; }
  .unreachable { opacity: 0.5; }
  .edge { color: var(--vscode-descriptionForeground); }
  .then { color: var(--vscode-charts-green); }
  .else { color: var(--vscode-charts-red); }
  .back, .continue { color: var(--vscode-charts-blue); }
  .break { color: var(--vscode-charts-purple); }
  .edge path { fill: none; stroke: currentColor; stroke-width: 1.4; marker-end: url(#arrow); }
  .edge text { fill: currentColor; text-anchor: middle; dominant-baseline: middle; }
  .edge text { stroke: var(--vscode-editor-background); stroke-width: 4; paint-order: stroke; }
  #arrow path { fill: context-stroke; }`;

const SCRIPT = `
  const editor = acquireVsCodeApi();
  const follow = (event) => {
    const line = event.target.closest("[data-line]")?.dataset.line;
    if (line) editor.postMessage(Number(line));
  };
  addEventListener("click", follow);
  addEventListener("keydown", (event) => event.key === "Enter" && follow(event));
  scrollTo(editor.getState() ?? { left: (document.documentElement.scrollWidth - innerWidth) / 2 });
  addEventListener("scroll", () => editor.setState({ left: scrollX, top: scrollY }));`;

export async function showGraph(server: Server, at: At): Promise<void> {
  const { uri } = at;
  const { shader, functions } = await server.ask("graph", at);
  const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
  const panel = vscode.window.createWebviewPanel("nir-lsp.graph", `Graph of ${fileName(uri)}`, place, {
    enableScripts: true,
    localResourceRoots: [],
  });
  panel.webview.html = page(functions);

  const redraw = new Debounced(TYPING_PAUSE_MS, async () => {
    // If the edit took the shader away, the last drawing stays.
    await server
      .ask("graph", { uri, shader })
      .then((graph) => (panel.webview.html = page(graph.functions)))
      .catch(() => undefined);
  });
  const subscriptions = vscode.Disposable.from(
    redraw,
    panel.webview.onDidReceiveMessage((line: number) => goTo(uri, line)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.toString() === uri) {
        redraw.call();
      }
    }),
  );
  panel.onDidDispose(() => {
    subscriptions.dispose();
  });
}

function page(functions: FunctionGraph[]): string {
  const nonce = randomUUID();
  return `<!DOCTYPE html>
    <html lang="en">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
    <style nonce="${nonce}">${STYLE}</style>
    <svg width="0" height="0"><marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
      <path d="M0 0L8 4L0 8z"/></marker></svg>
    ${functions.map((graph) => `<h2>${escapeHtml(graph.name)}</h2>${draw(graph)}`).join("")}
    <script nonce="${nonce}">${SCRIPT}</script>
    </html>`;
}
