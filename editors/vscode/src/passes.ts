// Picking a pass, seeing its diff, and applying it with the button above that.
import * as vscode from "vscode";

import { openAsNir } from "./detection";
import { closeTabsOf, editorsOf } from "./editors";
import type { Excerpts } from "./excerpts";
import type { At, PassRemarks } from "./protocol";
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
    const diff = await this.server.askAtLength(`Running ${pass}`, "passDiff", { ...origin, pass });
    if (diff.before === diff.after) {
      void vscode.window.showInformationMessage(plain([`${pass} changes nothing in ${name}.`, ...notes(diff)].join(" ")));
      return;
    }
    const [before, after] = this.excerpts.createDiff("nir-pass", diff, origin);
    this.offered.set(after.toString(), pass);
    // As a preview, the diff would take the tab of a source that was opened with one click.
    const title = `${pass}: ${choice.description} · ${name}`;
    const wrong = diff.check?.line ?? undefined;
    const selection = wrong === undefined ? undefined : new vscode.Range(wrong, 0, wrong, 0);
    await vscode.commands.executeCommand("vscode.diff", before, after, title, { preview: false, selection });
    tellCheck(diff);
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

function notes({ assumptions, warnings }: PassRemarks): string[] {
  return [...warnings.map((it) => `Note that ${it}.`), ...assumptions.map((it) => `It is assumed that ${it}.`)];
}

function tellCheck(remarks: PassRemarks): void {
  if (!remarks.check) {
    return;
  }
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const same = remarks.warnings.length > 0 ? showWarningMessage : showInformationMessage;
  const tell = { same, undecided: showWarningMessage, different: showErrorMessage }[remarks.check.verdict];
  // Without a button, VS Code shows only the start of a notification.
  void tell(plain([`${remarks.check.message}.`, ...notes(remarks)].join(" ")), "Close");
}

function diffInFront(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputTextDiff ? input.modified : undefined;
}
