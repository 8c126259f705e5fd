// Machine code beside the source. It follows edits and the cursor, and marks the lines that belong together.
import * as vscode from "vscode";

import { Debounced, atCursor, editorsOf, fileName } from "./editors";
import type { At, Preview, Problem } from "./protocol";
import { type Server, messageOf } from "./server";
import { Texts } from "./texts";

const TYPING_PAUSE_MS = 80;

export class Previews implements vscode.Disposable {
  private readonly texts = new Texts("nir-preview");
  private readonly open = new Map<string, LivePreview>();
  private readonly onClose = vscode.workspace.onDidCloseTextDocument(({ uri }) => {
    for (const [key, preview] of this.open) {
      if (preview.listing.toString() === uri.toString()) {
        preview.dispose();
        this.open.delete(key);
      }
    }
  });

  constructor(private readonly server: Server) {}

  async show(at: At, target: string): Promise<void> {
    const key = `${target} ${at.uri}`;
    const preview = this.open.get(key) ?? new LivePreview(this.server, this.texts, at.uri, target);
    this.open.set(key, preview);
    await preview.refresh(at);
    await vscode.window.showTextDocument(preview.listing, {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.texts, this.onClose, ...this.open.values()).dispose();
  }
}

class LivePreview implements vscode.Disposable {
  readonly listing: vscode.Uri;
  /** The latest that compiled, which stays while the user mends a line. */
  private compiled?: Preview;
  private shader?: { startLine: number; endLine: number };
  /** The comments above the code, and a blank line. */
  private heading: string[] = [];
  private requests = 0;
  private readonly linked = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.wordHighlightStrongBackground"),
  });
  private readonly registers = vscode.window.createTextEditorDecorationType({
    before: { color: new vscode.ThemeColor("editorLineNumber.foreground") },
  });
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly texts: Texts,
    private readonly source: string,
    private readonly target: string,
  ) {
    this.listing = texts.create(`${fileName(source)} · ${target}.nir-listing`, "");
    const refreshSoon = new Debounced(TYPING_PAUSE_MS, async () => {
      const [editor] = editorsOf(source);
      if (editor && editorsOf(this.listing.toString()).length > 0) {
        await this.refresh(atCursor(editor));
      }
    });
    this.subscriptions = vscode.Disposable.from(
      refreshSoon,
      this.linked,
      this.registers,
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.toString() === source) {
          refreshSoon.call();
        } else if (document.uri.toString() === this.listing.toString()) {
          this.decorate();
        }
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.decorate();
        // It may have missed edits while it was out of view.
        if (this.compiled?.version !== editorsOf(source)[0]?.document.version) {
          refreshSoon.call();
        }
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        const line = textEditor.selection.active.line;
        if (textEditor.document.uri.toString() === source) {
          if (this.shader && (line < this.shader.startLine || line >= this.shader.endLine)) {
            refreshSoon.call();
          }
          this.link(line, this.listing.toString());
        } else if (
          textEditor === vscode.window.activeTextEditor &&
          textEditor.document.uri.toString() === this.listing.toString()
        ) {
          this.link(this.compiled?.lines[line - this.heading.length]?.line ?? undefined, source);
        }
      }),
    );
  }

  async refresh(at: At): Promise<void> {
    const request = ++this.requests;
    const answer = await this.server.ask("preview", { ...at, target: this.target }).catch(messageOf);
    if (request !== this.requests) {
      return;
    }
    if (typeof answer === "string") {
      this.render({ message: answer, line: null });
      return;
    }
    if (!answer.error || answer.shader !== this.compiled?.shader) {
      this.compiled = answer;
    }
    this.shader = answer;
    this.render(answer.error);
  }

  private render(error: Problem | null): void {
    const statistics = this.compiled?.statistics.map(({ name, value }) => `${name}: ${value}`) ?? [];
    const place = error?.line == null ? "" : ` on line ${error.line + 1}`;
    const complaint = error ? wrap(`error${place}: ${error.message}`.split(/\s+/), " ") : [];
    this.heading = [...complaint, ...wrap(statistics, " · ")].map((line) => `; ${line}`).concat("");
    this.texts.update(
      this.listing,
      [...this.heading, ...(this.compiled?.lines.map(({ text }) => text) ?? [])].join("\n"),
    );
    this.decorate();
  }

  private decorate(): void {
    const names = this.compiled?.registers ?? [];
    const counts = (this.compiled?.lines ?? []).flatMap(({ live }, index) => {
      const row = this.heading.length + index;
      const contentText = live
        .map((count, place) => `${count}${names[place]?.[0] ?? ""}`.padStart(4, "\u00a0"))
        .join("");
      const hoverMessage = `Live: ${live.map((count, place) => `${count} ${names[place] ?? ""}`).join(", ")}`;
      return live.length > 0
        ? [{ range: new vscode.Range(row, 0, row, 1), hoverMessage, renderOptions: { before: { contentText } } }]
        : [];
    });
    for (const editor of editorsOf(this.listing.toString())) {
      editor.setDecorations(this.registers, counts);
    }
    if (vscode.window.activeTextEditor?.document.uri.toString() === this.source) {
      this.link(vscode.window.activeTextEditor.selection.active.line, this.listing.toString());
    }
  }

  /** Marks a line of the source and the code that it became, and scrolls the side that the cursor is not in. */
  private link(line: number | undefined, scrolled: string): void {
    const rows =
      this.compiled?.lines.flatMap((entry, index) => (entry.line === line ? [this.heading.length + index] : [])) ?? [];
    const sides: [string, number[]][] = [
      [this.listing.toString(), rows],
      [
        this.source,
        line !== undefined && rows.length > 0 && editorsOf(this.listing.toString()).length > 0 ? [line] : [],
      ],
    ];
    for (const [uri, lines] of sides) {
      const ranges = lines.map((each) => new vscode.Range(each, 0, each, 0));
      for (const editor of editorsOf(uri)) {
        editor.setDecorations(this.linked, ranges);
        if (uri === scrolled && ranges[0]) {
          editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
        }
      }
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}

/** Joins the parts into lines that fit half a window. */
function wrap(parts: string[], separator: string): string[] {
  const WIDTH = 64;
  const lines: string[] = [];
  for (const part of parts) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + separator.length + part.length <= WIDTH) {
      lines[lines.length - 1] = last + separator + part;
    } else {
      lines.push(part);
    }
  }
  return lines;
}
