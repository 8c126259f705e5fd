// What every view is built on: one file, watched in the editor and on disk, and the server's latest answer about it.
import { access } from "node:fs/promises";

import * as vscode from "vscode";

import { onWriteBelow } from "./disk";
import { documentOf, fileName } from "./editors";
import { messageOf } from "./server";

export interface View<Answer> {
  /** How long changes are gathered before the server is asked again. */
  pauseMs: number;
  /** Lets a request finish although the file changes, or a log that keeps growing would never get an answer. */
  isSlow?: boolean;
  /** The files or folders that the answer is read from, if edits don't count until they are saved. */
  readsFromDisk?: string[];
  /** A hidden view skips changes, and must call `catchUp` when it shows again. */
  isHidden?(): boolean;
  ask(token: vscode.CancellationToken): Promise<Answer>;
  show(answer: Answer | Error): void;
  onOutdated?(): void;
}

export class Watch<Answer> implements vscode.Disposable {
  private changes = 0;
  private changesWhenAnswered?: number;
  private request?: vscode.CancellationTokenSource;
  private timer?: NodeJS.Timeout;
  private subscriptions?: vscode.Disposable;

  constructor(
    readonly uri: string,
    private readonly view: View<Answer>,
  ) {
    this.listen();
  }

  private listen(): void {
    const [earlier, outdate] = [this.subscriptions, this.outdate.bind(this)];
    const sources = this.view.readsFromDisk?.map((uri) => onWriteBelow(uri, outdate));
    this.subscriptions = sources ? vscode.Disposable.from(...sources) : onChangeOf(this.uri, outdate);
    earlier?.dispose();
  }

  /** For when the file has changed, or something else that the answer depends on. */
  outdate(): void {
    this.changes++;
    this.view.onOutdated?.();
    if (!this.view.isSlow) {
      this.cancel();
    }
    this.refreshSoon();
  }

  /** Whether the view shows the file as it is. Only then do its lines mean anything there. */
  get isCurrent(): boolean {
    return this.changesWhenAnswered === this.changes;
  }

  /** Asks now, in place of any request that is under way. */
  async refresh(): Promise<void> {
    this.cancel();
    if (this.view.readsFromDisk) {
      // Folders may have been added, or made anew.
      this.listen();
    }
    const [changes, request] = [this.changes, (this.request = new vscode.CancellationTokenSource())];
    const answer = await requireFile(this.uri)
      .then(() => this.view.ask(request.token))
      .catch((error: unknown) => new Error(messageOf(error)));
    if (request === this.request) {
      [this.request, this.changesWhenAnswered] = [undefined, changes];
      this.view.show(answer);
    }
  }

  refreshSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (this.view.isSlow && this.request) {
        this.refreshSoon();
      } else if (!this.view.isHidden?.()) {
        void this.refresh();
      }
    }, this.view.pauseMs);
  }

  catchUp(): void {
    if (!this.isCurrent && !this.request) {
      this.refreshSoon();
    }
  }

  private cancel(): void {
    this.request?.cancel();
    this.request = undefined;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.cancel();
    this.subscriptions?.dispose();
  }
}

/** Opening and closing count, since the server then turns from the disk to the editor's text, or back. */
function onChangeOf(uri: string, listener: () => void): vscode.Disposable {
  const onFile = (file: vscode.Uri): void => {
    if (file.toString() === uri) {
      listener();
    }
  };
  const onDocument = (document: vscode.TextDocument): void => {
    onFile(document.uri);
  };
  const subscriptions = [
    vscode.workspace.onDidOpenTextDocument(onDocument),
    vscode.workspace.onDidCloseTextDocument(onDocument),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) {
        onDocument(document);
      }
    }),
  ];
  const file = vscode.Uri.parse(uri);
  if (file.scheme === "file") {
    // The whole folder, because a file's name may not be a valid pattern.
    const folder = new vscode.RelativePattern(vscode.Uri.joinPath(file, ".."), "*");
    const disk = vscode.workspace.createFileSystemWatcher(folder);
    subscriptions.push(disk, disk.onDidCreate(onFile), disk.onDidChange(onFile), disk.onDidDelete(onFile));
  }
  return vscode.Disposable.from(...subscriptions);
}

/** VS Code keeps the text of a deleted file, which the server cannot tell from any other. */
async function requireFile(uri: string): Promise<void> {
  const document = documentOf(uri);
  if (document?.uri.scheme === "file" && !document.isDirty) {
    await access(document.uri.fsPath).catch(() => {
      throw new Error(`${fileName(uri)} does not exist any more`);
    });
  }
}
