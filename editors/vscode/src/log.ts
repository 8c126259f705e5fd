// The tree of a log's passes, their diffs, and the two searches.
import * as vscode from "vscode";

import { Debounced, fileName, goTo, isChecked, nirEditor } from "./editors";
import type { At, Copy, History, SearchName } from "./protocol";
import { type Server, plain } from "./server";
import { Texts } from "./texts";

const TYPING_PAUSE_MS = 500;

export class PassLog implements vscode.TreeDataProvider<History | Copy>, vscode.Disposable {
  /** A `version` of null means that the server read it from disk, as it does a log too large for VS Code. */
  private log?: { uri: string; version: number | null; histories: History[] };
  private sortsByChange = false;
  private readonly diffs = new Texts("nir-diff");
  private readonly shaders = new Texts("nir-shader");
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("nir-lsp.passes", { treeDataProvider: this });
  private readonly follow = new Debounced(TYPING_PAUSE_MS, () => this.followEditor().catch(() => undefined));
  private readonly subscriptions = vscode.Disposable.from(
    this.diffs,
    this.shaders,
    this.changed,
    this.view,
    this.follow,
    vscode.window.onDidChangeActiveTextEditor(() => {
      this.follow.call();
    }),
    ...[vscode.workspace.onDidOpenTextDocument, vscode.workspace.onDidChangeTextDocument].map((event) =>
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
    if ("copies" in item) {
      const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
      const isOneOfFew = (this.log?.histories.length ?? 0) <= 8;
      const row = new vscode.TreeItem(item.name, isOneOfFew ? Expanded : Collapsed);
      return Object.assign(row, { description: `${item.copies.length} copies` });
    }
    const change = item.change ?? 0;
    const delta = change === 0 ? "" : `${change > 0 ? "+" : "−"}${Math.abs(change)} `;
    const [icon, colour] =
      item.errors > 0
        ? ["error", "errorForeground"]
        : change < 0
          ? ["arrow-down", "charts.green"]
          : change > 0
            ? ["arrow-up", "charts.orange"]
            : ["circle-small", "descriptionForeground"];
    return Object.assign(new vscode.TreeItem(delta + item.pass), {
      description: String(item.instructions),
      tooltip: `${item.pass}: shader ${item.shader}, ${item.instructions} instructions, line ${item.line + 1}`,
      iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour)),
      contextValue: "copy",
      command:
        item.previous === null
          ? { title: "Go to the shader", command: "nir-lsp.goToCopy", arguments: [item] }
          : {
              title: "Show the diff",
              command: "nir.show",
              arguments: [{ view: "logDiff", uri: this.log?.uri, shader: item.shader }],
            },
    });
  }

  /** Lists a file, by default the one in front, even if VS Code keeps its text from extensions. */
  async show(file?: vscode.Uri): Promise<void> {
    const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
    file ??=
      input instanceof vscode.TabInputText
        ? input.uri
        : (await vscode.window.showOpenDialog({ title: "A log with NIR" }))?.[0];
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
    const diff = await this.server.ask("logDiff", at);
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

  async goToCopy(
    copy: Copy,
    line = copy.line,
    log: { uri: string; version: number | null } | undefined = this.log,
  ): Promise<void> {
    if (log?.version === null) {
      const { text, startLine } = await this.server.ask("shaderText", { uri: log.uri, shader: copy.shader });
      await goTo(this.shaders.create(`${copy.shader} ${copy.pass}.nir`, text).toString(), line - startLine);
    } else if (log) {
      await goTo(log.uri, line);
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

  private async list(log: NonNullable<typeof this.log>): Promise<void> {
    const isFirst = !this.log;
    this.log = log;
    this.view.description = fileName(log.uri);
    this.changed.fire(undefined);
    await vscode.commands.executeCommand("setContext", "nir-lsp.hasLog", true);
    if (isFirst) {
      // VS Code adds a view to the Explorer collapsed, where nobody would notice it.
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
