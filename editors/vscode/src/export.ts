// A shader as a unit test for Mesa, in a new document that is the user's to edit and save.
import * as vscode from "vscode";

import type { At } from "./protocol";
import type { Server } from "./server";

export async function exportTest(server: Server, at: At): Promise<void> {
  const { text } = await server.ask("export", at);
  const document = await vscode.workspace.openTextDocument({ language: "cpp", content: text });
  await vscode.window.showTextDocument(document, { preview: false, viewColumn: vscode.ViewColumn.Beside });
}
