// Machine code beside the source. It follows the file and the cursor, and marks the lines that belong together.
import * as vscode from "vscode";

import { editorsOf } from "./editors";
import type { Listings } from "./listings";
import type { StaleMarks } from "./marks";
import type { ListingLine, Preview } from "./protocol";
import type { Server } from "./server";
import { Watch } from "./watch";

const TYPING_PAUSE_MS = 80;

export interface Subject {
  source: string;
  target: string;
}

export class LivePreview implements vscode.Disposable {
  private shader?: number;
  /** Until the user moves it, a lens may have chosen another shader than the cursor's. */
  private followsCursor = true;
  private answer?: Preview;
  /** The latest that compiled, which stays while the user mends a line. */
  private compiled?: Preview;
  private complaint?: { reason: string; spared: vscode.Range };
  private rows: ListingLine[] = [];
  private text = "";
  private readonly watch: Watch<Preview>;
  private readonly linked = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.wordHighlightStrongBackground"),
  });
  private readonly registers = vscode.window.createTextEditorDecorationType({
    before: { color: new vscode.ThemeColor("editorLineNumber.foreground") },
  });
  /** The chief figures, which stay in view when the listing scrolls. */
  private readonly headline = vscode.window.createStatusBarItem();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    server: Server,
    private readonly listings: Listings,
    private readonly marks: StaleMarks,
    private readonly listing: vscode.Uri,
    { source, target }: Subject,
  ) {
    this.watch = new Watch(source, {
      pauseMs: TYPING_PAUSE_MS,
      isHidden: () => this.editors().length === 0,
      ask: (token) => {
        const line = this.followsCursor ? editorsOf(source)[0]?.selection.active.line : undefined;
        const place = line === undefined ? { shader: this.shader } : { line };
        return server.ask("preview", { uri: source, ...place, target }, token);
      },
      show: this.render.bind(this),
      onOutdated: this.link.bind(this),
    });
    this.subscriptions = vscode.Disposable.from(
      this.watch,
      this.linked,
      this.registers,
      this.headline,
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration("nir.amdTarget")) {
          this.watch.outdate();
        }
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.toString() === listing.toString()) {
          this.decorate();
        }
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.decorate();
        this.watch.catchUp();
        this.followCursor();
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor.document.uri.toString() === source) {
          this.followsCursor = true;
          this.followCursor();
        }
        this.link();
      }),
    );
  }

  /** Shows that shader, or else the cursor's. */
  async turnTo(shader: number | undefined): Promise<void> {
    [this.shader, this.followsCursor] = [shader, shader === undefined];
    await this.watch.refresh();
  }

  private editors(): vscode.TextEditor[] {
    return editorsOf(this.listing.toString());
  }

  private followCursor(): void {
    const line = editorsOf(this.watch.uri)[0]?.selection.active.line;
    const { startLine = 0, endLine = 0 } = this.answer ?? {};
    if (this.followsCursor && line !== undefined && (line < startLine || line >= endLine)) {
      this.watch.refreshSoon();
    }
  }

  private render(answer: Preview | Error): void {
    this.answer = answer instanceof Error ? undefined : answer;
    if (this.answer && (!this.answer.error || this.answer.shader !== this.compiled?.shader)) {
      this.compiled = this.answer;
    }
    this.shader = this.answer?.shader ?? this.shader;
    this.rows = this.compiled ? rowsOf(this.compiled) : [];
    this.complaint = undefined;
    const problem = answer instanceof Error ? { message: answer.message, line: null } : answer.error;
    if (problem) {
      this.complain(`error${problem.line === null ? "" : ` on line ${problem.line + 1}`}: ${problem.message}`);
    }
    this.text = this.rows.map(({ text }) => text).join("\n");
    this.listings.set(this.listing, this.text);
    this.decorate();
  }

  /** Puts the reason where the user is looking, so that a long listing doesn't jump with each unfinished edit. */
  private complain(reason: string): void {
    const top = this.editors()[0]?.visibleRanges[0]?.start.line ?? 0;
    const row = Math.min(top === 0 ? 0 : top + 2, this.rows.length);
    const notes = [reason, ...(this.compiled?.lines.length ? ["stale: this code is from before that error"] : [])];
    this.rows.splice(row, 0, ...notes.map((note) => plainRow(`; ${note.replaceAll("\n", " ")}`)));
    this.complaint = { reason, spared: new vscode.Range(row, 0, row + notes.length, 0) };
  }

  /** Whether VS Code has taken over the latest text, so that rows are lines. */
  private isShown(): boolean {
    return this.editors()[0]?.document.getText() === this.text;
  }

  private decorate(): void {
    if (this.answer && !this.answer.error && this.editors().length > 0) {
      [this.headline.text, this.headline.tooltip] = [this.answer.headline, this.answer.name];
      this.headline.show();
    } else {
      this.headline.hide();
    }
    if (this.isShown()) {
      this.marks.set(this.listing, this.complaint);
      for (const editor of this.editors()) {
        editor.setDecorations(this.registers, liveRegisters(this.rows, this.compiled?.registers ?? []));
        if (this.complaint) {
          editor.revealRange(this.complaint.spared, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
        }
      }
    }
    this.link();
  }

  /** Marks the cursor's line of NIR and the code that it became, and scrolls the side that the cursor is not in. */
  private link(): void {
    const [sources, listings, active] = [editorsOf(this.watch.uri), this.editors(), vscode.window.activeTextEditor];
    let line: number | null | undefined;
    if (active && this.watch.isCurrent && !this.complaint && this.isShown()) {
      const cursor = active.selection.active.line;
      line = sources.includes(active) ? cursor : listings.includes(active) ? this.rows[cursor]?.line : undefined;
    }
    const rows = this.rows.flatMap((row, index) => (row.line !== null && row.line === line ? [index] : []));
    for (const editor of [...sources, ...listings]) {
      const lines = listings.includes(editor) ? rows : rows.slice(0, 1).map(() => line ?? 0);
      const ranges = lines.map((each) => new vscode.Range(each, 0, each, 0));
      editor.setDecorations(this.linked, ranges);
      if (editor.document !== active?.document && ranges[0]) {
        editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.marks.set(this.listing, undefined);
    this.listings.forget(this.listing);
  }
}

function plainRow(text: string): ListingLine {
  return { text, line: null, live: [] };
}

function rowsOf({ name, target, gaps, statistics, lines }: Preview): ListingLine[] {
  const heading = `${gaps.length > 0 ? "INCOMPLETE " : ""}${target === "driver" ? "The driver's" : target} code of ${name}`;
  const figures = wrap(statistics.map((statistic) => `${statistic.name}: ${statistic.value}`));
  return [...[heading, ...figures].map((comment) => plainRow(`; ${comment}`)), plainRow(""), ...lines];
}

/** Joins the parts into lines that fit half a window. */
function wrap(parts: string[]): string[] {
  const [WIDTH, SEPARATOR] = [64, " · "];
  const lines: string[] = [];
  for (const part of parts) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + SEPARATOR.length + part.length <= WIDTH) {
      lines[lines.length - 1] = last + SEPARATOR + part;
    } else {
      lines.push(part);
    }
  }
  return lines;
}

function liveRegisters(rows: ListingLine[], names: string[]): vscode.DecorationOptions[] {
  return rows.flatMap(({ live }, row) => {
    const contentText = live.map((count, place) => `${count}${names[place]?.[0] ?? ""}`.padStart(4, "\u00a0")).join("");
    const hoverMessage = `Live: ${live.map((count, place) => `${count} ${names[place] ?? ""}`).join(", ")}`;
    return live.length > 0
      ? [{ range: new vscode.Range(row, 0, row, 1), hoverMessage, renderOptions: { before: { contentText } } }]
      : [];
  });
}
