// The texts of previews. They are a read-only file system, because VS Code restores only files' tabs after a reload.
import * as vscode from "vscode";

export const LISTING_SCHEME = "nir-preview";

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

export class Listings implements vscode.FileSystemProvider, vscode.Disposable {
  readonly createDirectory = refuse;
  readonly writeFile = refuse;
  readonly delete = refuse;
  readonly rename = refuse;

  private readonly texts = new Map<string, Buffer>();
  /** VS Code reads a file again only if its time has moved on, and two changes may share a millisecond. */
  private time = Date.now();
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  private readonly subscriptions = vscode.Disposable.from(
    this.changed,
    vscode.workspace.registerFileSystemProvider(LISTING_SCHEME, this, { isReadonly: true, isCaseSensitive: true }),
  );

  set(uri: vscode.Uri, text: string): void {
    this.texts.set(uri.toString(), Buffer.from(text));
    this.time++;
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  forget(uri: vscode.Uri): void {
    this.texts.delete(uri.toString());
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: this.time, size: this.readFile(uri).length };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return this.texts.get(uri.toString()) ?? Buffer.alloc(0);
  }

  readDirectory(): [] {
    return [];
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
