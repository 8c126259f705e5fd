// Telling that a document with another name than *.nir holds NIR.
import { open, stat } from "node:fs/promises";

import * as vscode from "vscode";

import { documentOf } from "./editors";

const HEADER = "shader: MESA_SHADER_";
/** What only NIR has, in either syntax: a definition with its size, a label, a declaration, or a store's or load's name. */
const CODE = new RegExp(
  [
    /\b(1|8|16|32|64)(x\d+)?\s{1,16}%[\w.]+ = [@a-z]/,
    /\bvec\d+ +\d+ +((con|div) )?ssa_\d+ = /,
    /\bblock (b|block_)\d+:/,
    /\bdecl_(var|function) /,
    /@(load|store)_\w+ \(%/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const FIRST_BYTES = 1024 * 1024;
/** VS Code gives extensions no larger file, nor tells them that it has opened one. */
const MOST_BYTES_SHARED = 50 * 1024 * 1024;

function isWanted(): boolean {
  return vscode.workspace.getConfiguration("nir").get<boolean>("detectLogs", true);
}

/** Gives the document our language if its text has NIR, or the text that was just `added` to it. */
export function detect(document: vscode.TextDocument, added?: string): void {
  if (!["log", "plaintext"].includes(document.languageId) || !isWanted()) {
    return;
  }
  const text = added ?? document.getText();
  if (text.includes(HEADER) || (document.isUntitled && CODE.test(text))) {
    void vscode.languages.setTextDocumentLanguage(document, "nir");
  }
}

/** Opens a document in the server too, which a log is only once it has our language. */
export async function openAsNir(uri: string): Promise<vscode.TextDocument> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  return document.languageId === "nir" ? document : vscode.languages.setTextDocumentLanguage(document, "nir");
}

/** Whether only the server can read it, from disk. */
export async function isHuge(uri: string): Promise<boolean> {
  const file = vscode.Uri.parse(uri);
  const status = file.scheme === "file" && !documentOf(uri) && (await stat(file.fsPath).catch(() => undefined));
  return !!status && status.size > MOST_BYTES_SHARED;
}

export async function isHugeLog(uri: string): Promise<boolean> {
  if (!isWanted() || !(await isHuge(uri))) {
    return false;
  }
  const file = await open(vscode.Uri.parse(uri).fsPath);
  const { buffer } = await file.read(Buffer.alloc(FIRST_BYTES)).finally(() => file.close());
  return buffer.includes(HEADER);
}
