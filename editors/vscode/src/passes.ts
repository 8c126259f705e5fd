// Picking a pass, seeing its diff, and applying it with the button above that.
import * as vscode from "vscode";

import type { At, Commands } from "./protocol";
import { type Server, plain } from "./server";
import { Texts } from "./texts";

export class PassPicker implements vscode.Disposable {
  private readonly texts = new Texts("nir-pass");
  /** What applying means, by the right side of each diff. */
  private readonly shown = new Map<string, Commands["applyPass"][0]>();

  constructor(private readonly server: Server) {}

  async pick(at: At): Promise<void> {
    const { passes } = await this.server.ask("passes", at);
    const choices = passes.flatMap(({ name, summary, effect }) =>
      effect ? [{ label: name, description: effect, detail: summary.replaceAll("`", "") }] : [],
    );
    if (choices.length === 0) {
      void vscode.window.showInformationMessage(plain(passes[0]?.refusal?.message ?? "No pass changes this shader."));
      return;
    }
    const choice = await vscode.window.showQuickPick(choices, { placeHolder: "A pass, to see what it would do" });
    if (!choice) {
      return;
    }
    const pass = choice.label;
    const diff = await this.server.ask("passDiff", { ...at, pass });
    const after = await this.texts.showDiff(diff, `${pass}: ${choice.description}`);
    this.shown.set(after.toString(), { uri: at.uri, shader: diff.shader, pass, version: diff.version ?? undefined });
  }

  /** Applies the pass of a diff, by default the one in front, and closes the diff. */
  async apply(after = vscode.window.activeTextEditor?.document.uri): Promise<void> {
    const argument = this.shown.get(String(after));
    if (!argument) {
      return;
    }
    await this.server.ask("applyPass", argument);
    this.shown.delete(String(after));
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(
        ({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.toString() === String(after),
      ),
    );
    await vscode.window.showTextDocument(vscode.Uri.parse(argument.uri));
  }

  dispose(): void {
    this.texts.dispose();
  }
}
