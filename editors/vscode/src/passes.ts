// Picking a pass, seeing its diff, and applying it with the button above that.
import * as vscode from "vscode";

import { openAsNir } from "./detection";
import { closeTabsOf, editorsOf } from "./editors";
import type { Excerpts } from "./excerpts";
import type { At } from "./protocol";
import { type Server, plain } from "./server";

export class PassPicker {
  /** The pass that is yet to be applied, by the right side of each diff. */
  private readonly offered = new Map<string, string>();

  constructor(
    private readonly server: Server,
    private readonly excerpts: Excerpts,
  ) {}

  async pick(at: At): Promise<void> {
    const { passes, shader, fingerprint, name } = await this.server.ask("passes", at);
    const choices = passes.flatMap(({ name, summary, effect }) =>
      effect ? [{ label: name, description: effect, detail: summary.replaceAll("`", "") }] : [],
    );
    if (choices.length === 0) {
      const reason = passes[0]?.refusal?.message ?? "no pass changes this shader.";
      void vscode.window.showInformationMessage(plain(`${name}: ${reason}`));
      return;
    }
    const choice = await vscode.window.showQuickPick(choices, { placeHolder: "A pass, to see what it would do" });
    if (!choice) {
      return;
    }
    const [pass, origin] = [choice.label, { uri: at.uri, shader, fingerprint }];
    const diff = await this.server.ask("passDiff", { ...origin, pass });
    const [before, after] = this.excerpts.createDiff("nir-pass", diff, origin);
    this.offered.set(after.toString(), pass);
    // As a preview, the diff would take the tab of a source that was opened with one click.
    const title = `${pass}: ${choice.description} · ${name}`;
    await vscode.commands.executeCommand("vscode.diff", before, after, title, { preview: false });
  }

  /** Applies the pass of a diff, by default the one in front, and closes the diff. */
  async apply(after = diffInFront()): Promise<void> {
    const [pass, origin] = [this.offered.get(String(after)), this.excerpts.originOf(String(after))];
    if (!after || !pass || !origin) {
      return;
    }
    // At once, or the second click of a double click would apply it again.
    this.offered.delete(after.toString());
    try {
      const source = await openAsNir(origin.uri);
      await this.server.ask("applyPass", { ...origin, pass });
      await vscode.window.showTextDocument(source, editorsOf(origin.uri)[0]?.viewColumn);
    } catch (error) {
      this.offered.set(after.toString(), pass);
      throw error;
    }
    await closeTabsOf(after);
  }
}

function diffInFront(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputTextDiff ? input.modified : undefined;
}
