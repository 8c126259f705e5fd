// How register pressure looks: a column before a shader's lines, with a bar for the vector registers and both figures.
import * as vscode from "vscode";

import type { Level, Pressure } from "./protocol";

/** In characters. With the figures that makes whole levels of indentation, so the guides stay in their places. */
const [BAR_WIDTH, COLUMN_WIDTH] = [6, 16];
const EIGHTHS = "▏▎▍▌▋▊▉█";
/** The fewest registers that fill a bar, so that a small shader doesn't look crowded. */
const LEAST_SCALE = 16;
/** A decoration with text of its own is slow, so only the lines in view have one, and this many around them. */
const MARGIN_LINES = 100;

export class Bars implements vscode.Disposable {
  private readonly plain = vscode.window.createTextEditorDecorationType(look("charts.blue"));
  private readonly peak = vscode.window.createTextEditorDecorationType({
    ...look("charts.red"),
    overviewRulerColor: new vscode.ThemeColor("charts.red"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });

  /** A shader with an error keeps an empty column, or its text would jump while the user types. */
  paint(editor: vscode.TextEditor, pressure?: Pressure): void {
    const [plain, peak] = [[] as vscode.DecorationOptions[], [] as vscode.DecorationOptions[]];
    if (pressure) {
      const levels = new Map(pressure.lines.map((level) => [level.line, level]));
      for (let line = pressure.startLine; line < pressure.endLine; line++) {
        const [level, isPeak] = [levels.get(line), line === pressure.peak?.line];
        if (isPeak || isNearView(editor, line)) {
          // Plain spaces would collapse.
          const contentText = (level ? textOf(level, pressure) : " ").replaceAll(" ", "\u00a0");
          const range = new vscode.Range(line, 0, line, 0);
          (isPeak ? peak : plain).push({ range, renderOptions: { before: { contentText } } });
        }
      }
    }
    editor.setDecorations(this.plain, plain);
    editor.setDecorations(this.peak, peak);
  }

  dispose(): void {
    vscode.Disposable.from(this.plain, this.peak).dispose();
  }
}

function look(colour: string): vscode.DecorationRenderOptions {
  // The background hides the indentation guides, which don't move with the text.
  const [color, backgroundColor] = [new vscode.ThemeColor(colour), new vscode.ThemeColor("editor.background")];
  return {
    before: { color, backgroundColor, width: `${COLUMN_WIDTH}ch`, fontStyle: "normal", fontWeight: "normal" },
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  };
}

function isNearView({ visibleRanges }: vscode.TextEditor, line: number): boolean {
  return visibleRanges.some(({ start, end }) => start.line - MARGIN_LINES <= line && line <= end.line + MARGIN_LINES);
}

function textOf({ vector, scalar }: Level, { peak }: Pressure): string {
  const eighths = Math.ceil((vector * BAR_WIDTH * EIGHTHS.length) / Math.max(peak?.vector ?? 0, LEAST_SCALE));
  const bar = "█".repeat(Math.floor(eighths / EIGHTHS.length)) + EIGHTHS.charAt((eighths % EIGHTHS.length) - 1);
  return `${bar.padEnd(BAR_WIDTH)}${String(vector).padStart(3)}v${String(scalar).padStart(4)}s`;
}
