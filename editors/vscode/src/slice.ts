// Highlighting the lines that feed one line.
import * as vscode from "vscode";

import { documentOf } from "./editors";
import { Highlight } from "./highlight";
import type { At } from "./protocol";
import type { Server } from "./server";

const LOOK = {
  backgroundColor: new vscode.ThemeColor("editor.wordHighlightStrongBackground"),
  overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.infoForeground"),
};

export class Slices implements vscode.Disposable {
  private requests = 0;
  private readonly status = vscode.window.createStatusBarItem("slice", vscode.StatusBarAlignment.Left);
  private readonly highlight = new Highlight(LOOK, () => {
    this.status.hide();
    void vscode.commands.executeCommand("setContext", "nir-lsp.hasSlice", false);
  });

  constructor(private readonly server: Server) {
    Object.assign(this.status, { name: "NIR Slice", command: "nir-lsp.clearSlice" });
  }

  async show(at: At): Promise<void> {
    const [document, request] = [documentOf(at.uri), ++this.requests];
    const version = document?.version;
    const { name, line, lines, instructions } = await this.server.ask("slice", at);
    if (!document || document.isClosed || document.version !== version || request !== this.requests) {
      return;
    }
    this.highlight.set(
      document,
      lines.map((each) => ({ range: document.lineAt(each).range })),
    );
    this.status.text = `$(close) Slice of line ${line + 1}: ${instructions} ${instructions === 1 ? "instruction" : "instructions"}`;
    this.status.tooltip = `In ${name}. Click, or press Escape, to clear the highlight.`;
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
