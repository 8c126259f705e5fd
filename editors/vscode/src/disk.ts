// Noticing writes to a file, or below a folder. VS Code's own watcher misses a tree of folders that is made all at once.
import { type FSWatcher, readdirSync, watch } from "node:fs";
import { basename, dirname, join } from "node:path";

import * as vscode from "vscode";

/** Watches the folders that there are now, so call it again after a write. */
export function onWriteBelow(uri: string, listener: () => void): vscode.Disposable {
  const [path, watchers] = [vscode.Uri.parse(uri).fsPath, [] as FSWatcher[]];
  const add = (folder: string, counts: (name: string) => boolean): void => {
    const watcher = watch(folder, (_, name) => {
      if (name === null || counts(name)) {
        listener();
      }
    });
    watchers.push(watcher.on("error", listener));
  };
  const addTree = (folder: string): void => {
    const entries = readdirSync(folder, { withFileTypes: true });
    add(folder, isShown);
    for (const { name } of entries.filter((entry) => entry.isDirectory() && isShown(entry.name))) {
      addTree(join(folder, name));
    }
  };
  try {
    add(dirname(path), (name) => name === basename(path));
    addTree(path);
  } catch {
    // It is a file, or else the server's answer says why it cannot be read.
  }
  return new vscode.Disposable(() => {
    for (const watcher of watchers) {
      watcher.close();
    }
  });
}

/** The server passes over hidden files too. */
function isShown(name: string): boolean {
  return !name.startsWith(".");
}
