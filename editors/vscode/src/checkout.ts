// Which Mesa checkout the server may run the code of. An untrusted workspace has no say in that.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";

import * as vscode from "vscode";

/** The folder that the user has accepted, or "" after a refusal. It is kept outside the workspace. */
const ANSWER = "mesa";
const [USE, REFUSE] = ["Use It", "Not in This Workspace"];

export class Checkout {
  private hasOffered = false;

  constructor(private readonly state: vscode.Memento) {}

  /** VS Code leaves an untrusted workspace's value out of the setting, but the user's own may be relative to it. */
  folder(): string {
    const setting = vscode.workspace.getConfiguration("nir").get<string>("mesa", "");
    if (!vscode.workspace.isTrusted) {
      return isAbsolute(setting) ? setting : "";
    }
    return setting || this.state.get(ANSWER, "");
  }

  /** Offers the workspace once, if nothing names a checkout yet. Says whether the user answered. */
  async offerOnce(): Promise<boolean> {
    const isSettled = this.folder() || process.env.NIR_LSP_MESA || this.state.get(ANSWER) !== undefined;
    if (this.hasOffered || isSettled || !trustedCheckout()) {
      return false;
    }
    this.hasOffered = true;
    return this.offer();
  }

  async offer(): Promise<boolean> {
    const folder = trustedCheckout();
    if (!folder) {
      throw new Error("This is not a trusted workspace with a Mesa checkout at its top. Set nir.mesa to name one.");
    }
    const question = "This workspace is a Mesa checkout. Use its opcodes and passes? That runs its code.";
    const answer = await vscode.window.showInformationMessage(question, USE, REFUSE);
    if (answer) {
      await this.state.update(ANSWER, answer === USE ? folder : "");
    }
    return answer !== undefined;
  }
}

function trustedCheckout(): string | undefined {
  const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  return folders.map(({ uri }) => uri.fsPath).find((top) => existsSync(join(top, "src/compiler/nir/nir_opcodes.py")));
}
