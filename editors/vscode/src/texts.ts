// Read-only documents whose text comes from the server.
import * as vscode from "vscode";

import type { Diff } from "./protocol";

export class Texts implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions: vscode.Disposable;
  private created = 0;

  constructor(private readonly scheme: string) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      vscode.workspace.onDidCloseTextDocument((document) => this.texts.delete(document.uri.toString())),
    );
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.toString()) ?? "";
  }

  /** A new document. The ending of its name decides its language. */
  create(name: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({
      scheme: this.scheme,
      path: name.replaceAll("/", "_"),
      query: String(this.created++),
    });
    this.texts.set(uri.toString(), text);
    return uri;
  }

  update(uri: vscode.Uri, text: string): void {
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
  }

  /** Opens VS Code's own diff view, and returns its right side. */
  async showDiff(diff: Diff, title: string, options: vscode.TextDocumentShowOptions = {}): Promise<vscode.Uri> {
    const after = this.create("after.nir", diff.after);
    await vscode.commands.executeCommand("vscode.diff", this.create("before.nir", diff.before), after, title, options);
    return after;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
