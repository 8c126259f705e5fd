// The tree of a log's passes, their diffs, and the two searches.
import * as vscode from "vscode";

import { isHugeLog } from "./detection";
import { Debounced, fileInFront, fileName, goTo, isChecked, nirEditor } from "./editors";
import type { At, Copy, History, SearchName } from "./protocol";
import { rowOfCopy, rowOfHistory } from "./rows";
import { type Server, plain } from "./server";
import { Texts } from "./texts";

const TYPING_PAUSE_MS = 500;

/** A `version` of null means that the server read it from disk, as it does a log too large for VS Code. */
interface Origin {
  uri: string;
  version: number | null;
}

type Log = Origin & { histories: History[] };

export class PassLog implements vscode.TreeDataProvider<History | Copy>, vscode.Disposable {
  private log?: Log;
  private lastInFront?: string;
  private sortsByChange = false;
  private readonly diffs = new Texts("nir-diff");
  private readonly shaders = new Texts("nir-shader");
  /** Where in its log each of `shaders` is. */
  private readonly places = new Map<string, At>();
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("nir-lsp.passes", { treeDataProvider: this });
  private readonly follow = new Debounced(TYPING_PAUSE_MS, async () => {
    await Promise.allSettled([this.followTab(), this.followEditor()]);
  });
  private readonly subscriptions = vscode.Disposable.from(
    this.diffs,
    this.shaders,
    this.changed,
    this.view,
    this.follow,
    ...[
      vscode.window.tabGroups.onDidChangeTabs,
      vscode.window.onDidChangeActiveTextEditor,
      vscode.workspace.onDidOpenTextDocument,
      vscode.workspace.onDidChangeTextDocument,
    ].map((event) =>
      event(() => {
        this.follow.call();
      }),
    ),
  );

  constructor(private readonly server: Server) {
    this.follow.call();
  }

  getChildren(parent?: History | Copy): (History | Copy)[] {
    if (!parent) {
      return this.log?.histories ?? [];
    }
    const copies = "copies" in parent ? parent.copies : [];
    return this.sortsByChange ? copies.toSorted((a, b) => (a.change ?? 0) - (b.change ?? 0)) : copies;
  }

  getTreeItem(item: History | Copy): vscode.TreeItem {
    const { uri = "", histories = [] } = this.log ?? {};
    return "copies" in item ? rowOfHistory(item, histories.length) : rowOfCopy(item, uri);
  }

  /** Lists a file, by default the one in front, even if VS Code keeps its text from extensions. */
  async show(file?: vscode.Uri): Promise<void> {
    file ??= fileInFront() ?? (await vscode.window.showOpenDialog({ title: "A log with NIR" }))?.[0];
    if (!file) {
      return;
    }
    const uri = file.toString();
    const log = await withProgress(`Reading ${fileName(uri)}`, (token) => this.server.ask("log", { uri }, token));
    if (log.histories.length === 0) {
      throw new Error(`${fileName(uri)} has no NIR shader.`);
    }
    await this.list({ ...log, uri });
    await vscode.commands.executeCommand("nir-lsp.passes.focus");
  }

  toggleOrder(): void {
    this.sortsByChange = !this.sortsByChange;
    this.changed.fire(undefined);
  }

  async showDiff(at: At): Promise<void> {
    const diff = await this.server.ask("logDiff", this.places.get(at.uri) ?? at);
    const title = `${diff.copy.pass}${diff.unified ? "" : " (only numbers changed)"} · shader ${diff.copy.shader}`;
    await this.diffs.showDiff(diff, title, { preview: true, viewColumn: vscode.ViewColumn.One });
  }

  async search(name: SearchName, uri = this.log?.uri ?? nirEditor()?.document.uri.toString()): Promise<void> {
    if (!uri) {
      throw new Error("Open a log first, or use “NIR: List the Passes of a Log”.");
    }
    const { found, summary, version } = await withProgress("Searching the passes", (token) =>
      this.server.ask(name, { uri }, token),
    );
    // A button also has VS Code show the whole of a long message.
    const buttons = found && found.copy.previous !== null ? ["Show the Diff"] : [];
    void vscode.window.showInformationMessage(plain(summary), ...buttons).then(async (pressed) => {
      if (pressed) {
        await vscode.commands.executeCommand("nir.show", { view: "logDiff", uri, shader: found?.copy.shader });
      }
    });
    if (found) {
      await this.goToCopy(found.copy, found.line, { uri, version });
    }
  }

  async goToCopy(copy: Copy, line = copy.line, log: Origin | undefined = this.log): Promise<void> {
    if (log?.version === null) {
      const place = { uri: log.uri, shader: copy.shader };
      const { text, startLine } = await this.server.ask("shaderText", place);
      const shown = this.shaders.create(`${copy.shader} ${copy.pass}.nir`, text).toString();
      this.places.set(shown, place);
      await goTo(shown, line - startLine);
    } else if (log) {
      await goTo(log.uri, line);
    }
  }

  /** Lists a huge log as it comes to the front. Not again while it stays there, since the user may have cancelled. */
  private async followTab(): Promise<void> {
    const file = fileInFront();
    const isNew = ![this.lastInFront, this.log?.uri].includes(file?.toString());
    this.lastInFront = file?.toString();
    if (file && isNew && (await isHugeLog(file))) {
      await vscode.commands.executeCommand("nir-lsp.showLog", file);
    }
  }

  /** Lists the NIR document in front, if it is a pass log. Otherwise the last log stays. */
  private async followEditor(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    const uri = String(document?.uri);
    if (!document || !isChecked(document) || (uri === this.log?.uri && document.version === this.log.version)) {
      return;
    }
    const log = await this.server.ask("log", { uri });
    if (uri === this.log?.uri || log.histories.some(({ copies }) => copies.length > 1)) {
      await this.list({ ...log, uri });
    }
  }

  private async list(log: Log): Promise<void> {
    const isFirst = !this.log;
    this.log = log;
    this.view.title = fileName(log.uri);
    this.changed.fire(undefined);
    await vscode.commands.executeCommand("setContext", "nir-lsp.hasLog", true);
    if (isFirst) {
      // A new icon in the activity bar is easily missed.
      await vscode.commands.executeCommand("nir-lsp.passes.focus", { preserveFocus: true });
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}

async function withProgress<T>(title: string, work: (token: vscode.CancellationToken) => Promise<T>): Promise<T> {
  const options = { title: plain(title), location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(options, (_, token) => work(token));
}
