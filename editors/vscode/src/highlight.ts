// Marks on lines of one document. They are about its text as it was, so they go when it changes or closes.
import * as vscode from "vscode";

import { editorsOf } from "./editors";

export class Highlight implements vscode.Disposable {
  private marked?: { document: vscode.TextDocument; marks: vscode.DecorationOptions[] };
  private readonly style: vscode.TextEditorDecorationType;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    look: vscode.DecorationRenderOptions,
    private readonly onClear?: () => void,
  ) {
    this.style = vscode.window.createTextEditorDecorationType({ isWholeLine: true, ...look });
    const clearIn = (document: vscode.TextDocument): void => {
      if (document === this.marked?.document) {
        this.clear();
      }
    };
    this.subscriptions = vscode.Disposable.from(
      this.style,
      vscode.window.onDidChangeVisibleTextEditors(this.paint.bind(this)),
      vscode.workspace.onDidCloseTextDocument(clearIn),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) {
          clearIn(document);
        }
      }),
    );
  }

  set(document: vscode.TextDocument, marks: vscode.DecorationOptions[]): void {
    this.clear();
    this.marked = { document, marks };
    this.paint();
  }

  clear(): void {
    if (this.marked) {
      this.marked.marks = [];
      this.paint();
      this.marked = undefined;
      this.onClear?.();
    }
  }

  private paint(): void {
    for (const editor of editorsOf(String(this.marked?.document.uri))) {
      editor.setDecorations(this.style, this.marked?.marks ?? []);
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}

/** A mark with some words after its line. */
export function remark(document: vscode.TextDocument, line: number, contentText: string): vscode.DecorationOptions {
  const color = new vscode.ThemeColor("editor.foreground");
  const after = { contentText, color, margin: "0 0 0 2em", fontStyle: "italic" };
  return { range: document.lineAt(line).range, renderOptions: { after } };
}
