// How register pressure looks: a column before a shader's lines, with a bar for the vector registers and both figures.
import * as vscode from "vscode";

import type { Pressure } from "./protocol";

/** In characters. That makes whole levels of indentation, so the guides stay in their places. */
const COLUMN_WIDTH = 16;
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
      const bars = new Map(pressure.lines.map(({ line, text }) => [line, text]));
      for (let line = pressure.startLine; line < pressure.endLine; line++) {
        const isPeak = line === pressure.peak?.line;
        if (isPeak || isNearView(editor, line)) {
          // Plain spaces would collapse.
          const contentText = (bars.get(line) ?? " ").replaceAll(" ", "\u00a0");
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
