// Finding the shader that the user is at, and taking them to a line.
import * as vscode from "vscode";

import type { At } from "./protocol";
import { CHECKED_SCHEMES } from "./server";

export function isChecked(document: vscode.TextDocument): boolean {
  return document.languageId === "nir" && CHECKED_SCHEMES.includes(document.uri.scheme);
}

/** The NIR editor that has the focus, or else one that is in view, as when the focus is in a preview. */
export function nirEditor(): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (editor) => editor && isChecked(editor.document),
  );
}

/** The file of the tab in front, even if VS Code keeps its text from extensions. */
export function fileInFront(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

export function atCursor(editor = nirEditor()): At {
  if (!editor) {
    throw new Error(
      "Open a NIR file first. Of a log that is too large for VS Code, open one shader from the NIR Passes view.",
    );
  }
  return { uri: editor.document.uri.toString(), line: editor.selection.active.line };
}

export function editorsOf(uri: string): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => editor.document.uri.toString() === uri);
}

export function documentOf(uri: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
}

/** Where a view of that source goes, even if the focus is in another view. */
export function columnBeside(uri: string): vscode.ViewColumn {
  const column = editorsOf(uri)[0]?.viewColumn;
  const next = vscode.window.tabGroups.all.find(({ viewColumn }) => column !== undefined && viewColumn > column);
  return next?.viewColumn ?? vscode.ViewColumn.Beside;
}

export async function goTo(uri: string, line: number): Promise<vscode.TextEditor> {
  const selection = new vscode.Range(line, 0, line, 0);
  const viewColumn = editorsOf(uri)[0]?.viewColumn ?? vscode.ViewColumn.One;
  const editor = await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection, viewColumn });
  editor.revealRange(selection, vscode.TextEditorRevealType.InCenter);
  return editor;
}

export function fileName(uri: string): string {
  return vscode.Uri.parse(uri).path.split("/").at(-1) ?? "";
}

/** Closes the editors and diffs that show a document. */
export async function closeTabsOf(uri: vscode.Uri): Promise<void> {
  const shows = ({ input }: vscode.Tab): boolean =>
    (input instanceof vscode.TabInputText && input.uri.toString() === uri.toString()) ||
    (input instanceof vscode.TabInputTextDiff && input.modified.toString() === uri.toString());
  await vscode.window.tabGroups.close(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(shows)));
}
