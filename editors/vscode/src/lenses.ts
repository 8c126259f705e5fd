// Hands VS Code the lenses in view already resolved.
//
// Left to itself it draws a row without the shader's size, and then moves the row to make room. Worse, if it fetches the
// lenses again while it resolves one, the row keeps the commands that it has just released, and a click runs nothing.
import * as vscode from "vscode";
import { CodeLensRequest, type LanguageClient } from "vscode-languageclient/node";

export function resolveThoseInView(
  client: LanguageClient,
  document: vscode.TextDocument,
  lenses: vscode.CodeLens[],
  token: vscode.CancellationToken,
): Promise<vscode.CodeLens[]> {
  const provider = client.getFeature(CodeLensRequest.method).getProvider(document)?.provider;
  const editors = vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
  const views = editors.flatMap((editor) => editor.visibleRanges);
  const resolve = async (lens: vscode.CodeLens): Promise<vscode.CodeLens> => {
    // A row is above its line, so it shows before that does.
    const { line } = lens.range.start;
    const isInView = views.some(({ start, end }) => start.line <= line && line <= end.line + 1);
    return lens.isResolved || !isInView ? lens : ((await provider?.resolveCodeLens?.(lens, token)) ?? lens);
  };
  return Promise.all(lenses.map(resolve));
}
