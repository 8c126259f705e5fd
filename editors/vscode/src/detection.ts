// Telling that a file with another name than *.nir holds NIR.
import { open } from "node:fs/promises";

import * as vscode from "vscode";

const MARK = "shader: MESA_SHADER_";
const FIRST_LINES = 200;
const FIRST_BYTES = 64 * 1024;
/** VS Code gives extensions no larger file, nor tells them that it has opened one. */
const MOST_BYTES_SHARED = 50 * 1024 * 1024;

function isWanted(): boolean {
  return vscode.workspace.getConfiguration("nir").get<boolean>("detectLogs", true);
}

export function isLogWithNir(document: vscode.TextDocument): boolean {
  return (
    ["log", "plaintext"].includes(document.languageId) &&
    isWanted() &&
    document.getText(new vscode.Range(0, 0, FIRST_LINES, 0)).includes(MARK)
  );
}

/** Whether it is a log that only the server can read, from disk. */
export async function isHugeLog(uri: vscode.Uri): Promise<boolean> {
  if (uri.scheme !== "file" || !isWanted() || (await vscode.workspace.fs.stat(uri)).size <= MOST_BYTES_SHARED) {
    return false;
  }
  const file = await open(uri.fsPath);
  const { buffer } = await file.read(Buffer.alloc(FIRST_BYTES)).finally(() => file.close());
  return buffer.includes(MARK);
}
