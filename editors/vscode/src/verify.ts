// Checking the driver's code against the NIR, and going to what is wrong.
import * as vscode from "vscode";

import { isHuge } from "./detection";
import { documentOf, fileName } from "./editors";
import type { Excerpts } from "./excerpts";
import type { At } from "./protocol";
import { type Server, messageOf, plain } from "./server";

const [GO_TO_NIR, COPY] = ["Go to the NIR", "Copy"];

export async function verify(server: Server, excerpts: Excerpts, at: At): Promise<void> {
  const [file, version] = [fileName(at.uri), documentOf(at.uri)?.version];
  const result = await server.askAtLength(`Verifying the driver's code in ${file}`, "verify", at);
  if (documentOf(at.uri)?.version !== version) {
    throw new Error(`${file} changed while it was verified. Verify it again.`);
  }
  const { shader, fingerprint, startLine, verdict, message, nirLine } = result;
  const goTo = (to: number): Promise<unknown> => excerpts.goTo({ uri: at.uri, shader, fingerprint }, to - startLine);
  // Of a huge log only the shader opens, without its listing.
  const line = (await isHuge(at.uri)) ? nirLine : result.line;
  if (line !== null) {
    await goTo(line);
  }
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const tell = { same: showInformationMessage, undecided: showWarningMessage, different: showErrorMessage }[verdict];
  // Without a button, VS Code shows only the start of a notification.
  const buttons = nirLine === null || nirLine === line ? [COPY] : [GO_TO_NIR, COPY];
  void tell(plain(message), ...buttons).then(async (pressed) => {
    if (pressed === COPY) {
      await vscode.env.clipboard.writeText(message);
    } else if (pressed === GO_TO_NIR && nirLine !== null) {
      await goTo(nirLine).catch((error: unknown) => void showErrorMessage(plain(messageOf(error))));
    }
  });
}
