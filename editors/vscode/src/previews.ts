// One preview for each file and target. A listing's URI names both, so a tab that VS Code restores comes alive again.
import * as vscode from "vscode";

import { columnBeside, editorsOf, fileName } from "./editors";
import { LISTING_SCHEME, Listings } from "./listings";
import type { StaleMarks } from "./marks";
import { LivePreview, type Subject } from "./preview";
import type { At } from "./protocol";
import type { Server } from "./server";

const TARGETS = [
  { label: "gfx1030", description: "AMD RDNA2" },
  { label: "gfx1100", description: "AMD RDNA3" },
  { label: "gfx1201", description: "AMD RDNA4" },
  { label: "g13", description: "Apple AGX" },
];

export class Previews implements vscode.Disposable {
  private readonly listings = new Listings();
  private readonly open = new Map<string, LivePreview>();
  private readonly subscriptions = vscode.Disposable.from(
    this.listings,
    vscode.workspace.onDidOpenTextDocument(this.restore.bind(this)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      this.open.get(uri.toString())?.dispose();
      this.open.delete(uri.toString());
    }),
  );

  constructor(
    private readonly server: Server,
    private readonly marks: StaleMarks,
  ) {
    vscode.workspace.textDocuments.forEach(this.restore.bind(this));
  }

  async show({ uri: source, shader }: At, target: string): Promise<void> {
    const listing = vscode.Uri.from({
      scheme: LISTING_SCHEME,
      path: `/${fileName(source)} · ${target}.nir-listing`,
      query: JSON.stringify({ source, target } satisfies Subject),
    });
    await this.previewIn(listing).turnTo(shader);
    const viewColumn = editorsOf(listing.toString())[0]?.viewColumn ?? columnBeside(source);
    await vscode.window.showTextDocument(listing, { viewColumn, preserveFocus: true, preview: false });
  }

  async pickTarget(at: At): Promise<void> {
    const picked = await vscode.window.showQuickPick(TARGETS, { title: "Compile for", matchOnDescription: true });
    if (picked) {
      await this.show(at, picked.label);
    }
  }

  private restore({ uri }: vscode.TextDocument): void {
    if (uri.scheme === LISTING_SCHEME && !this.open.has(uri.toString())) {
      void this.previewIn(uri).turnTo(undefined);
    }
  }

  private previewIn(listing: vscode.Uri): LivePreview {
    const subject = JSON.parse(listing.query) as Subject;
    const preview =
      this.open.get(listing.toString()) ?? new LivePreview(this.server, this.listings, this.marks, listing, subject);
    this.open.set(listing.toString(), preview);
    return preview;
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...this.open.values()).dispose();
  }
}
