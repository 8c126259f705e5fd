// How a document looks while it is out of date: dim, with a badge on its tab.
import * as vscode from "vscode";

import { editorsOf } from "./editors";

interface Mark {
  reason: string;
  /** The lines that give the reason, which stay bright. */
  spared?: vscode.Range;
}

export class StaleMarks implements vscode.FileDecorationProvider, vscode.Disposable {
  private readonly marks = new Map<string, Mark>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChangeFileDecorations = this.changed.event;
  private readonly dim = vscode.window.createTextEditorDecorationType({ opacity: "0.45" });
  private readonly subscriptions = vscode.Disposable.from(
    this.changed,
    this.dim,
    vscode.window.registerFileDecorationProvider(this),
    vscode.window.onDidChangeVisibleTextEditors(() => {
      for (const uri of this.marks.keys()) {
        this.paint(uri);
      }
    }),
  );

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    const mark = this.marks.get(uri.toString());
    const colour = new vscode.ThemeColor("list.warningForeground");
    return mark && new vscode.FileDecoration("!", `Out of date: ${mark.reason}`, colour);
  }

  set(uri: vscode.Uri, mark: Mark | undefined): void {
    if (mark) {
      this.marks.set(uri.toString(), mark);
    } else if (!this.marks.delete(uri.toString())) {
      return;
    }
    this.paint(uri.toString());
    this.changed.fire(uri);
    void vscode.commands.executeCommand("setContext", "nir-lsp.stale", [...this.marks.keys()]);
  }

  private paint(uri: string): void {
    const mark = this.marks.get(uri);
    for (const editor of editorsOf(uri)) {
      const [start, end] = [new vscode.Position(0, 0), new vscode.Position(editor.document.lineCount, 0)];
      const spared = mark?.spared ?? new vscode.Range(end, end);
      const around = [new vscode.Range(start, spared.start), new vscode.Range(spared.end, end)];
      editor.setDecorations(this.dim, mark ? around : []);
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
