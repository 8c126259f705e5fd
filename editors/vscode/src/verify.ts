// Checking the driver's code against the NIR, and going to what is wrong.
import * as vscode from "vscode";

import { isHuge } from "./detection";
import { documentOf, fileName } from "./editors";
import type { Excerpts } from "./excerpts";
import type { At } from "./protocol";
import { type Server, plain } from "./server";

export async function verify(server: Server, excerpts: Excerpts, at: At): Promise<void> {
  const [file, version] = [fileName(at.uri), documentOf(at.uri)?.version];
  const result = await server.askAtLength(`Verifying the driver's code in ${file}`, "verify", at);
  if (documentOf(at.uri)?.version !== version) {
    throw new Error(`${file} changed while it was verified. Verify it again.`);
  }
  const { shader, fingerprint, startLine, verdict, message } = result;
  // Of a huge log only the shader opens, without its listing.
  const line = (await isHuge(at.uri)) ? result.nirLine : result.line;
  if (line !== null) {
    await excerpts.goTo({ uri: at.uri, shader, fingerprint }, line - startLine);
  }
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  void { same: showInformationMessage, undecided: showWarningMessage, different: showErrorMessage }[verdict](
    plain(message),
  );
}
