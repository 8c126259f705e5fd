// From what a search found to its line, both shaders' values and a reduced pair.
import * as vscode from "vscode";

import { documentOf, fileName } from "./editors";
import type { Excerpts } from "./excerpts";
import { Highlight, remark } from "./highlight";
import type { Copy, Found, Pair, Seen, Show } from "./protocol";
import { type Server, plain } from "./server";

/** An outline, since a diff has backgrounds of its own. */
const LOOK = {
  borderColor: new vscode.ThemeColor("editorError.foreground"),
  borderStyle: "solid",
  borderWidth: "1px 0",
  overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.errorForeground"),
};

interface Offer {
  title: string;
  symbol: string;
  show: Show;
}

export function placeOf(uri: string, { shader, fingerprint }: Copy): Seen {
  return { uri, shader, fingerprint };
}

export function offersOf(uri: string, { copy, counterexample }: Found): Offer[] {
  const [place, offers] = [placeOf(uri, copy), [] as Offer[]];
  if (counterexample) {
    offers.push(
      { title: "Show Both Shaders' Values", symbol: "eye", show: { view: "logValues", ...place, counterexample } },
      { title: "Reduce This Pair", symbol: "fold", show: { view: "logReduce", ...place } },
    );
  }
  if (copy.change !== null) {
    offers.push({ title: "Show the Diff", symbol: "diff", show: { view: "logDiff", ...place } });
  }
  return offers;
}

export class Faults implements vscode.Disposable {
  private readonly inLog = new Highlight(LOOK);
  private readonly inValues = new Highlight(LOOK);
  /** The pairs that are being reduced, which a second click leaves alone. */
  private readonly reducing = new Set<string>();
  readonly reducedPairs = new WeakSet<vscode.TextDocument>();

  constructor(
    private readonly server: Server,
    private readonly excerpts: Excerpts,
  ) {}

  /** A first wrong value gets its message beside it, and the hunk in a hover. */
  async goTo(uri: string, { copy, line, origin }: Found): Promise<void> {
    this.inLog.clear();
    const [source, version] = [documentOf(uri), documentOf(uri)?.version];
    const { document, selection } = await this.excerpts.goTo(placeOf(uri, copy), line - copy.line);
    if (!origin || source?.version !== version) {
      return;
    }
    // The line itself has the instruction that the message starts with.
    const text = origin.message.replace(/^`[^`]*` /, "").replaceAll("`", "");
    this.inLog.set(document, [
      { ...remark(document, selection.active.line, text), hoverMessage: explain(copy, origin) },
    ]);
    await vscode.commands.executeCommand("editor.action.showHover", { focus: "noAutoFocus" });
  }

  async showValues(pair: Pair): Promise<void> {
    const values = await this.server.askAtLength(`Running a pair of ${fileName(pair.uri)}`, "logValues", pair);
    const sides = this.excerpts.createDiff("nir-values", values, placeOf(pair.uri, values.copy));
    const selection = new vscode.Range(values.afterLine, 0, values.afterLine, 0);
    const options = { selection, preview: false, viewColumn: vscode.ViewColumn.One };
    await vscode.commands.executeCommand("vscode.diff", ...sides, `Thread ${values.thread}: ${values.name}`, options);
    // A diff editor that has shown another pair may scroll only its right side to the selection.
    const left = vscode.window.visibleTextEditors.find(({ document }) => String(document.uri) === String(sides[0]));
    left?.revealRange(new vscode.Range(values.beforeLine, 0, values.beforeLine, 0), vscode.TextEditorRevealType.InCenter);
    const after = await vscode.workspace.openTextDocument(sides[1]);
    this.inValues.set(after, [remark(after, values.afterLine, "← wrong")]);
  }

  async reduce(pair: Pair): Promise<void> {
    const key = JSON.stringify([pair.uri, pair.shader, pair.line]);
    if (this.reducing.has(key)) {
      return;
    }
    this.reducing.add(key);
    const { text, summary } = await this.server
      .askAtLength(`Reducing a pair of ${fileName(pair.uri)}`, "logReduce", pair)
      .finally(() => this.reducing.delete(key));
    const document = await vscode.workspace.openTextDocument({ language: "nir", content: text });
    this.reducedPairs.add(document);
    await vscode.window.showTextDocument(document, { preview: false });
    void vscode.window.showInformationMessage(plain(summary));
  }

  dispose(): void {
    vscode.Disposable.from(this.inLog, this.inValues).dispose();
  }
}

/** Only what the server put between backticks is markup. All else is from the user's file, and stays text. */
function explain({ pass }: Copy, { message, hunk }: NonNullable<Found["origin"]>): vscode.MarkdownString {
  const markdown = new vscode.MarkdownString().appendText(`The first wrong value after ${pass}: `);
  message
    .split("`")
    .forEach((part, place) => (place % 2 ? markdown.appendMarkdown(`\`${part}\``) : markdown.appendText(part)));
  const fence = "`".repeat(Math.max(2, ...(hunk.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return hunk ? markdown.appendMarkdown(`\n\n${fence}diff\n${hunk}${fence}`) : markdown;
}
