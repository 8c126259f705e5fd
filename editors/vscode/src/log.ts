// Which log is listed, its diffs, and the two searches.
import * as vscode from "vscode";

import { isHuge, isHugeLog } from "./detection";
import { documentOf, fileInFront, fileName, isChecked, nirEditor } from "./editors";
import type { Excerpts } from "./excerpts";
import { type Faults, offersOf, placeOf } from "./fault";
import type { At, Log, Order, SearchName } from "./protocol";
import { type Server, plain } from "./server";
import { type Listed, PassTree } from "./tree";
import { Watch } from "./watch";

const PAUSE_MS = 500;

type Answer = NonNullable<Listed["answer"]>;

export class PassLog implements vscode.Disposable {
  private listed?: Listed & { watch: Watch<Answer> };
  /** The NIR file in front. While it is not known to be a log, it has a watch of its own. */
  private front?: { uri: string; watch?: Watch<Answer> };
  private order: Order = "log";
  private wasRevealed = false;
  private readonly tree = new PassTree();
  private readonly subscriptions = vscode.Disposable.from(
    this.tree,
    ...[
      vscode.window.tabGroups.onDidChangeTabs,
      vscode.window.tabGroups.onDidChangeTabGroups,
      vscode.workspace.onDidOpenTextDocument,
    ].map((event) => event(() => this.followFront())),
  );

  constructor(
    private readonly server: Server,
    private readonly excerpts: Excerpts,
    private readonly faults: Faults,
  ) {
    void this.followFront();
  }

  /** Lists a file, by default the one in front, even if VS Code keeps its text from extensions. */
  async show(file?: vscode.Uri): Promise<void> {
    const uri = file ?? fileInFront() ?? (await vscode.window.showOpenDialog({ title: "A log with NIR" }))?.[0];
    if (uri) {
      // Even if it is listed, in case the file system gave no notice of a change.
      this.list(uri.toString()).watch.refreshSoon();
      await this.reveal({ preserveFocus: false });
    }
  }

  async toggleOrder(): Promise<void> {
    this.order = this.order === "log" ? "change" : "log";
    await this.listed?.watch.refresh();
  }

  async showDiff(at: At): Promise<void> {
    const place = this.excerpts.originOf(at.uri) ?? at;
    const diff = await this.server.ask("logDiff", place);
    const sides = this.excerpts.createDiff("nir-diff", diff, placeOf(place.uri, diff.copy));
    const title = diff.name + (diff.unified ? "" : ": only numbers changed");
    const options = { preview: true, viewColumn: vscode.ViewColumn.One };
    await vscode.commands.executeCommand("vscode.diff", ...sides, title, options);
  }

  /** For the buttons above the list. */
  async searchListed(name: SearchName): Promise<void> {
    await this.search(name, this.listed?.uri);
  }

  /** Searches a log, by default the one that the user is looking at or into. */
  async search(name: SearchName, file = this.fileInView()): Promise<void> {
    if (!file) {
      throw new Error("Open a log first, or use “NIR: List the Passes of a Log”.");
    }
    const uri = this.excerpts.originOf(file)?.uri ?? file;
    this.list(uri);
    const shaderLines = await isHuge(uri);
    const search = await this.server.askAtLength(`Searching ${fileName(uri)}`, name, { uri, shaderLines });
    this.tree.remember(uri, search);
    // The details don't fit a message, so they stand above the list.
    const hasDetails = search.found !== null || search.undecided.length + search.assumed.length > 0;
    const listed = hasDetails ? this.list(uri) : this.listed;
    if (listed?.uri === uri) {
      this.tree.show(listed);
    }
    if (hasDetails) {
      await this.reveal({ preserveFocus: true });
    }
    const offers = search.found ? offersOf(uri, search.found) : [];
    void vscode.window.showInformationMessage(plain(search.headline), ...offers).then(async (pressed) => {
      if (pressed) {
        await vscode.commands.executeCommand("nir.show", pressed.show);
      }
    });
    if (search.found) {
      await this.faults.goTo(uri, search.found);
    }
  }

  private fileInView(): string | undefined {
    const active = String(vscode.window.activeTextEditor?.document.uri);
    return (
      this.excerpts.originOf(active)?.uri ?? this.front?.uri ?? this.listed?.uri ?? nirEditor()?.document.uri.toString()
    );
  }

  /** Lists the log that has come to the front. For any other file, the last log stays. */
  private async followFront(): Promise<void> {
    const uri = fileInFront()?.toString();
    const isHugeInFront = uri !== undefined && (await isHugeLog(uri).catch(() => false));
    const document = uri === undefined ? undefined : documentOf(uri);
    const nir = isHugeInFront || (document && isChecked(document)) ? uri : undefined;
    if (uri !== fileInFront()?.toString() || nir === this.front?.uri) {
      return;
    }
    this.front?.watch?.dispose();
    this.front = nir === undefined ? undefined : { uri: nir };
    // A reduced pair leaves the list to the log that it came from.
    if (!this.front || this.front.uri === this.listed?.uri || (document && this.faults.reducedPairs.has(document))) {
      return;
    }
    const front = this.front;
    if (isHugeInFront) {
      this.list(front.uri);
      await this.reveal({ preserveFocus: true });
    } else if (document?.uri.scheme === "file" && !document.fileName.endsWith(".nir")) {
      this.list(front.uri);
    } else {
      front.watch = this.watch(front.uri, (answer) => {
        if (!(answer instanceof Error) && hasPasses(answer.log)) {
          this.list(front.uri);
        }
      });
    }
  }

  private list(uri: string): Listed & { watch: Watch<Answer> } {
    this.front?.watch?.dispose();
    if (this.listed?.uri === uri) {
      return this.listed;
    }
    this.listed?.watch.dispose();
    const watch = this.watch(uri, (answer) => {
      this.tree.show(Object.assign(listed, { answer }));
      if (!this.wasRevealed && !(answer instanceof Error) && hasPasses(answer.log)) {
        // A new icon in the activity bar is easily missed.
        void this.reveal({ preserveFocus: true });
      }
    });
    const listed = (this.listed = { uri, watch });
    this.tree.show(listed);
    void vscode.commands.executeCommand("setContext", "nir-lsp.hasLog", true);
    return listed;
  }

  private watch(uri: string, show: (answer: Answer) => void): Watch<Answer> {
    const ask = async (token: vscode.CancellationToken): Promise<Answer> => {
      const order = this.order;
      return { log: await this.server.ask("log", { uri, order }, token), order };
    };
    const watch = new Watch(uri, { pauseMs: PAUSE_MS, isSlow: true, ask, show });
    void watch.refresh();
    return watch;
  }

  private async reveal(options: { preserveFocus: boolean }): Promise<void> {
    this.wasRevealed = true;
    await vscode.commands.executeCommand("nir-lsp.passes.focus", options);
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.front?.watch?.dispose();
    this.listed?.watch.dispose();
  }
}

function hasPasses({ histories }: Log): boolean {
  return histories.some(({ copies }) => copies.length > 1);
}
