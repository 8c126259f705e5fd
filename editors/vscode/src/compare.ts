// Which two runs are compared, and the diffs of their shaders. Both are read from disk, and compared again on a write.
import * as vscode from "vscode";

import type { Excerpts } from "./excerpts";
import type { Place, Report } from "./protocol";
import { rowsOfReport } from "./report";
import { RowTree } from "./rows";
import type { Server } from "./server";
import { Watch } from "./watch";

const PAUSE_MS = 500;
const VIEW = "nir-lsp.comparison";

/** A, from before a change, and B. Each is a file or a folder. */
type Runs = [vscode.Uri, vscode.Uri];

interface Compared {
  runs: Runs;
  by?: string;
  watch: Watch<Report>;
  answer?: Report | Error;
}

export class Comparison implements vscode.Disposable {
  private compared?: Compared;
  private readonly tree = new RowTree(VIEW);
  private readonly subscriptions = vscode.Disposable.from(
    this.tree,
    this.tree.view.onDidChangeVisibility(() => this.compared?.watch.catchUp()),
    vscode.workspace.onDidCloseTextDocument(this.showMessage.bind(this)),
    // This also tells when a document becomes dirty, or clean.
    vscode.workspace.onDidChangeTextDocument(this.showMessage.bind(this)),
    vscode.workspace.onDidSaveTextDocument(this.showMessage.bind(this)),
  );

  constructor(
    private readonly server: Server,
    private readonly excerpts: Excerpts,
  ) {}

  /** Asks for those of the two runs that are not selected in the Explorer. */
  async choose(selected: vscode.Uri[]): Promise<void> {
    if (selected.length > 2) {
      throw new Error("Select two files or two folders to compare.");
    }
    const runs = await completeRuns(selected);
    if (runs) {
      this.compare(runs);
      await vscode.commands.executeCommand("setContext", "nir-lsp.hasComparison", true);
      await vscode.commands.executeCommand(`${VIEW}.focus`);
    }
  }

  swap(): void {
    if (this.compared) {
      const [before, after] = this.compared.runs;
      this.compare([after, before], this.compared.by);
    }
  }

  /** Without a statistic, by instructions. */
  judgeBy(statistic?: string): void {
    if (this.compared) {
      this.compared.by = statistic;
      this.refresh();
    }
  }

  /** Also for a file system that gives no notice of a change. */
  refresh(): void {
    this.compared?.watch.outdate();
  }

  async close(): Promise<void> {
    this.compared?.watch.dispose();
    this.compared = undefined;
    // Or the panel would turn to its terminal, and start a shell.
    if (this.tree.view.visible) {
      await vscode.commands.executeCommand("workbench.action.closePanel");
    }
    await vscode.commands.executeCommand("setContext", "nir-lsp.hasComparison", false);
  }

  async showPair({ places, title }: { places: [Place, Place]; title: string }): Promise<void> {
    const sides = this.excerpts.createComparison(await this.server.ask("comparePair", { places }), places);
    const options = { preview: true, viewColumn: vscode.ViewColumn.One };
    await vscode.commands.executeCommand("vscode.diff", ...sides, title, options);
  }

  async goTo(place: Place): Promise<void> {
    // Only this command can tell whether the file is still the one that was compared.
    await this.server.ask("comparePair", { places: [place, place] });
    await this.excerpts.goTo({ uri: vscode.Uri.file(place.file).toString(), shader: place.shader });
  }

  private compare(runs: Runs, by?: string): void {
    this.compared?.watch.dispose();
    const [uri, other] = [runs[0].toString(), runs[1].toString()];
    const watch = new Watch(uri, {
      pauseMs: PAUSE_MS,
      isSlow: true,
      readsFromDisk: [uri, other],
      isHidden: () => !this.tree.view.visible,
      ask: (token) => this.server.ask("compare", { uri, other, by: compared.by }, token),
      show: (answer) => {
        compared.answer = answer;
        this.tree.fill(messageOf(compared), answer instanceof Error ? [] : rowsOfReport(answer, compared.by));
      },
      onOutdated: this.showMessage.bind(this),
    });
    const compared: Compared = (this.compared = { runs, by, watch });
    this.tree.fill(messageOf(compared), []);
    void watch.refresh();
  }

  private showMessage(): void {
    if (this.compared) {
      this.tree.view.message = messageOf(this.compared);
    }
  }

  dispose(): void {
    this.compared?.watch.dispose();
    this.subscriptions.dispose();
  }
}

function messageOf({ runs, by, watch, answer }: Compared): string {
  const subject = `A is ${nameOf(runs[0])}, B is ${nameOf(runs[1])}${by === undefined ? "" : `, judged by ${by}`}.`;
  const outcome =
    answer instanceof Error ? [`Cannot compare: ${answer.message}.`] : answer && [answer.headline, ...answer.notes];
  const unsaved = vscode.workspace.textDocuments
    .filter(({ uri, isDirty }) => isDirty && runs.some((run) => isWithin(uri, run)))
    .map(({ uri }) => `The unsaved edits of ${nameOf(uri)} are left out.`);
  return [subject, ...unsaved, ...(watch.isCurrent && outcome ? outcome : ["Comparing…"])].join(" ");
}

function isWithin(file: vscode.Uri, run: vscode.Uri): boolean {
  return `${file.toString()}/`.startsWith(run.toString().replace(/\/?$/, "/"));
}

function nameOf(uri: vscode.Uri): string {
  return vscode.workspace.asRelativePath(uri);
}

async function completeRuns([first, second]: vscode.Uri[]): Promise<Runs | undefined> {
  if (first && second) {
    return [first, second];
  }
  // A dialog takes either files or folders, except on macOS.
  const areFolders = first ? await isFolder(first) : await asksForFolders();
  if (areFolders === undefined) {
    return undefined;
  }
  const pick = async (title: string, beside?: vscode.Uri): Promise<vscode.Uri | undefined> => {
    const defaultUri = beside && vscode.Uri.joinPath(beside, "..");
    const kind = { canSelectFolders: areFolders, canSelectFiles: !areFolders };
    return (await vscode.window.showOpenDialog({ title, defaultUri, openLabel: "Choose", ...kind }))?.[0];
  };
  const before = first ?? (await pick("A: the run before the change"));
  const after = before && (await pick("B: the run after the change", before));
  return before && after && [before, after];
}

async function isFolder(uri: vscode.Uri): Promise<boolean> {
  return ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) !== 0;
}

async function asksForFolders(): Promise<boolean | undefined> {
  const kinds = [
    { label: "Two Files", description: "dumps, or logs of every pass", areFolders: false },
    { label: "Two Folders", description: "with every file below them", areFolders: true },
  ];
  return (await vscode.window.showQuickPick(kinds, { title: "Compare" }))?.areFolders;
}
