// A control-flow graph as SVG. Colours come from the classes, which the page maps to the theme.
import * as dagre from "@dagrejs/dagre";

import type { FunctionGraph, GraphNode } from "./protocol";

/** Laying out more takes many seconds, and nobody could read the result. */
const MOST_BLOCKS = 600;
export const FONT_SIZE = 11;
const [CHARACTER_WIDTH, LINE_HEIGHT, PADDING] = [0.61 * FONT_SIZE, 15, 7];

interface Point {
  x: number;
  y: number;
}

type Box = Point & { width: number; height: number };

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function draw({ nodes, edges }: FunctionGraph): string {
  if (nodes.length > MOST_BLOCKS) {
    return `<p>${nodes.length} blocks are too many to draw: the limit is ${MOST_BLOCKS}.</p>`;
  }
  const graph = new dagre.graphlib.Graph({ multigraph: true }).setGraph({
    nodesep: 28,
    ranksep: 34,
    marginx: 12,
    marginy: 4,
  });
  nodes.forEach((node, index) => {
    const longest = Math.max(...[heading(node), ...node.summary].map((line) => line.length));
    graph.setNode(String(index), {
      width: longest * CHARACTER_WIDTH + 2 * PADDING,
      height: (node.summary.length + 1) * LINE_HEIGHT + 2 * PADDING,
    });
  });
  const labelOf = (kind: string): string => (kind === "next" || kind === "goto" ? "" : kind);
  edges.forEach(({ from, to, kind }, index) => {
    graph.setEdge(
      String(from),
      String(to),
      { width: labelOf(kind).length * CHARACTER_WIDTH, height: LINE_HEIGHT },
      String(index),
    );
  });
  dagre.layout(graph);

  const arrows = edges.map(({ from, to, kind }, index) => {
    const { points, x, y } = graph.edge(String(from), String(to), String(index)) as {
      points: Point[];
    } & Partial<Point>;
    const label = labelOf(kind) && `<text x="${x ?? 0}" y="${y ?? 0}">${escapeHtml(kind)}</text>`;
    return `<g class="edge ${escapeHtml(kind)}"><path d="${curve(points)}"/>${label}</g>`;
  });
  const boxes = nodes.map((node, index) => box(node, graph.node(String(index))));
  const { width = 0, height = 0 } = graph.graph();
  return `<svg viewBox="0 0 ${width} ${height}">${arrows.join("")}${boxes.join("")}</svg>`;
}

function heading(node: GraphNode): string {
  return node.label + (node.reachable ? (node.divergent ? " · divergent" : "") : " · unreachable");
}

function box(node: GraphNode, { x, y, width, height }: Box): string {
  const lines = [heading(node), ...node.summary].map(
    (line, index) => `<text x="${PADDING}" y="${PADDING + FONT_SIZE + index * LINE_HEIGHT}">${escapeHtml(line)}</text>`,
  );
  const classes = `block${node.divergent ? " divergent" : ""}${node.reachable ? "" : " unreachable"}`;
  const link = node.line === null ? "" : `data-line="${node.line}" tabindex="0" role="link"`;
  const outline = `<rect width="${width}" height="${height}" rx="4"/>`;
  return `<g class="${classes}" ${link} transform="translate(${x - width / 2} ${y - height / 2})">${outline}${lines.join("")}</g>`;
}

/** A path from the first point to the last that rounds the corners between them. */
function curve(points: Point[]): string {
  const steps = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) {
      return `${index === 0 ? "M" : "L"}${point.x} ${point.y}`;
    }
    return `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`;
  });
  return steps.join("");
}
