// Highlighting the lines that belong to one line: those that feed it, or those whose values are live at it.
import * as vscode from "vscode";

import { documentOf } from "./editors";
import { Highlight, remark } from "./highlight";
import type { At } from "./protocol";
import type { Server } from "./server";

const LOOK = {
  backgroundColor: new vscode.ThemeColor("editor.wordHighlightStrongBackground"),
  overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.infoForeground"),
};

interface Relatives {
  marks: vscode.DecorationOptions[];
  summary: string;
  details: string[];
}

export class RelatedLines implements vscode.Disposable {
  private requests = 0;
  private readonly status = vscode.window.createStatusBarItem("slice", vscode.StatusBarAlignment.Left);
  private readonly highlight = new Highlight(LOOK, () => {
    this.status.hide();
    void vscode.commands.executeCommand("setContext", "nir-lsp.hasSlice", false);
  });

  constructor(private readonly server: Server) {
    Object.assign(this.status, { name: "NIR Highlight", command: "nir-lsp.clearSlice" });
  }

  showSlice(at: At): Promise<void> {
    return this.show(at, this.server.ask("slice", at), ({ name, line, lines, instructions }, document) => ({
      marks: lines.map((each) => ({ range: document.lineAt(each).range })),
      summary: `Slice of line ${line + 1}: ${instructions} ${instructions === 1 ? "instruction" : "instructions"}`,
      details: [`In ${name}.`],
    }));
  }

  showLiveValues(at: At): Promise<void> {
    return this.show(at, this.server.ask("liveValues", at), ({ name, line, summary, values, notes }, document) => ({
      marks: values.map((value) =>
        remark(document, value.def.line, `${value.words} ${value.class}, until line ${value.liveUntil.line + 1}`),
      ),
      summary: `After line ${line + 1}: ${summary}`,
      details: [`In ${name}.`, ...notes],
    }));
  }

  private async show<Answer>(
    { uri }: At,
    asked: Promise<Answer>,
    describe: (answer: Answer, document: vscode.TextDocument) => Relatives,
  ): Promise<void> {
    const [document, request] = [documentOf(uri), ++this.requests];
    const version = document?.version;
    const answer = await asked;
    if (!document || document.isClosed || document.version !== version || request !== this.requests) {
      return;
    }
    const { marks, summary, details } = describe(answer, document);
    this.highlight.set(document, marks);
    this.status.text = `$(close) ${summary}`;
    this.status.tooltip = [...details, "Click, or press Escape, to clear the highlight."].join(" ");
    this.status.show();
    await vscode.commands.executeCommand("setContext", "nir-lsp.hasSlice", true);
  }

  clear(): void {
    this.highlight.clear();
  }

  dispose(): void {
    vscode.Disposable.from(this.highlight, this.status).dispose();
  }
}
