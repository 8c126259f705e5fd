// The web page around a graph's drawings, with its zoom.
import { FONT_SIZE, draw, escapeHtml } from "./drawing";
import type { Graph } from "./protocol";

const STYLE = `
  header { position: fixed; inset: 0 0 auto; z-index: 1; padding: 4px 12px; background: var(--vscode-editor-background); }
  nav { display: flex; gap: 4px; align-items: center; }
  nav span { flex: 1; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
  button { min-width: 28px; padding: 3px 8px; border: 0; border-radius: 2px; font: inherit; cursor: pointer; }
  button { color: var(--vscode-button-secondaryForeground); background: var(--vscode-button-secondaryBackground); }
  [role=alert] { margin: 4px 0; color: var(--vscode-errorForeground); }
  main { padding-top: 32px; }
  main.stale { opacity: 0.45; pointer-events: none; }
  h2 { font-size: 1em; margin: 12px 0 6px; }
  main svg { display: block; margin: auto; font: ${FONT_SIZE}px var(--vscode-editor-font-family), monospace; }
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

/** The state lasts through redrawing and reloading. Without a zoom in it, the graph fits the panel while it is legible. */
const SCRIPT = `
  const [STEP, LEAST, LEGIBLE, MOST] = [1.25, 0.05, 0.6, 4];
  const editor = acquireVsCodeApi();
  const state = { ...editor.getState(), subject: JSON.parse(document.body.dataset.subject) };
  const save = (more) => editor.setState(Object.assign(state, more));
  const page = document.documentElement;
  const drawings = [...document.querySelectorAll("main svg")];
  const sizeOf = (drawing) => drawing.viewBox.baseVal;
  const fitting = (side, room) => Math.min(1, ...drawings.map((drawing) => room / sizeOf(drawing)[side]));
  const fittingWidth = () => fitting("width", page.clientWidth - 60);
  const zoom = () => state.zoom ?? Math.max(fittingWidth(), LEGIBLE);
  const resize = () => {
    for (const drawing of drawings) {
      drawing.setAttribute("width", sizeOf(drawing).width * zoom());
      drawing.setAttribute("height", sizeOf(drawing).height * zoom());
    }
    document.getElementById("actual").textContent = Math.round(100 * zoom()) + "%";
  };
  const zoomTo = (wanted, x = innerWidth / 2, y = innerHeight / 2) => {
    const [across, down] = [(scrollX + x) / page.scrollWidth, (scrollY + y) / page.scrollHeight];
    save({ zoom: Math.min(Math.max(wanted, LEAST), MOST) });
    resize();
    scrollTo(across * page.scrollWidth - x, down * page.scrollHeight - y);
  };
  const actions = {
    "+": () => zoomTo(zoom() * STEP),
    "=": () => zoomTo(zoom() * STEP),
    "-": () => zoomTo(zoom() / STEP),
    0: () => zoomTo(1),
    f: () => zoomTo(Math.min(fittingWidth(), fitting("height", innerHeight - 90))),
  };
  const follow = ({ target }) => {
    const line = target.closest("main:not(.stale) [data-line]")?.dataset.line;
    if (line) editor.postMessage(Number(line));
  };
  addEventListener("click", (event) => (actions[event.target.dataset.key] ?? follow)(event));
  addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey) (event.key === "Enter" ? follow : actions[event.key])?.(event);
  });
  addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomTo(zoom() * STEP ** (-event.deltaY / 100), event.clientX, event.clientY);
  }, { passive: false });
  addEventListener("resize", resize);
  addEventListener("scroll", () => save({ scroll: { left: scrollX, top: scrollY } }));
  save({});
  resize();
  scrollTo(state.scroll ?? { left: (page.scrollWidth - innerWidth) / 2 });`;

/** What a panel shows. The page keeps it in its state, from which VS Code restores the panel. */
export interface Subject {
  uri: string;
  shader: number;
}

/** With a `failure`, the graph is an earlier one. */
export function page(subject: Subject, nonce: string, graph?: Graph, failure?: string): string {
  const drawings = graph?.functions.map((each) => `<h2>${escapeHtml(each.name)}</h2>${draw(each)}`) ?? [];
  const alert = failure && `<p role="alert">${graph ? "Out of date: " : ""}${escapeHtml(failure)}</p>`;
  return `<!DOCTYPE html>
    <html lang="en">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
    <style nonce="${nonce}">${STYLE}</style>
    <body data-subject="${escapeHtml(JSON.stringify(subject))}">
    <header>
      <nav>
        <span>${escapeHtml(graph?.name ?? "")}</span>
        <button data-key="-" title="Zoom out (-)" aria-label="Zoom out">−</button>
        <button data-key="0" title="Actual size (0)" id="actual"></button>
        <button data-key="+" title="Zoom in (+)" aria-label="Zoom in">+</button>
        <button data-key="f" title="Show the whole graph (F)">Fit</button>
      </nav>
      ${alert ?? ""}
    </header>
    <svg width="0" height="0"><marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
      <path d="M0 0L8 4L0 8z"/></marker></svg>
    <main class="${failure ? "stale" : ""}">${drawings.join("") || (graph ? "<p>This shader has no code.</p>" : "")}</main>
    <script nonce="${nonce}">${SCRIPT}</script>
    </body>
    </html>`;
}
