// Register pressure beside the lines of the shader at the cursor. It follows edits, and the cursor to another shader.
import * as vscode from "vscode";

import { Bars } from "./bars";
import { editorsOf, goTo } from "./editors";
import type { At, Pressure } from "./protocol";
import type { Server } from "./server";
import { Watch } from "./watch";

const TYPING_PAUSE_MS = 150;

interface Shown {
  watch: Watch<Pressure>;
  answer?: Pressure | Error;
}

export class Pressures implements vscode.Disposable {
  /** By document, until it closes. */
  private readonly shown = new Map<string, Shown>();
  private readonly bars = new Bars();
  private readonly status = vscode.window.createStatusBarItem("pressure", vscode.StatusBarAlignment.Left);
  private readonly subscriptions = vscode.Disposable.from(
    this.bars,
    this.status,
    vscode.window.onDidChangeActiveTextEditor(this.showStatus.bind(this)),
    vscode.window.onDidChangeVisibleTextEditors((editors) => {
      editors.forEach(this.follow.bind(this));
      editors.forEach(this.paint.bind(this));
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      this.follow(textEditor);
    }),
    vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => {
      this.paint(textEditor);
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      this.hide(uri.toString());
    }),
  );

  constructor(private readonly server: Server) {
    Object.assign(this.status, { name: "NIR Register Pressure", command: "nir-lsp.goToPeak" });
  }

  async toggle(at: At): Promise<void> {
    if (this.shown.has(at.uri)) {
      this.hide(at.uri);
    } else {
      await this.show(at);
    }
  }

  async show({ uri }: At): Promise<void> {
    await (this.shown.get(uri) ?? this.start(uri)).watch.refresh();
  }

  /** Returns where that is. */
  async goToPeak(at: At): Promise<At> {
    const { peak, error, shader, fingerprint } = await this.server.ask("pressure", at);
    if (!peak) {
      throw new Error(`The register pressure is not known: ${error?.message ?? ""}.`);
    }
    await goTo(at.uri, peak.line);
    return { uri: at.uri, line: peak.line, shader, fingerprint };
  }

  private start(uri: string): Shown {
    const watch = new Watch(uri, {
      pauseMs: TYPING_PAUSE_MS,
      isHidden: () => editorsOf(uri).length === 0,
      ask: (token) => this.server.ask("pressure", { uri, line: cursorIn(uri) }, token),
      show: (answer) => {
        shown.answer = answer;
        this.update(uri);
      },
    });
    const shown: Shown = { watch };
    this.shown.set(uri, shown);
    return shown;
  }

  private hide(uri: string): void {
    this.shown.get(uri)?.watch.dispose();
    if (this.shown.delete(uri)) {
      this.update(uri);
    }
  }

  private update(uri: string): void {
    editorsOf(uri).forEach(this.paint.bind(this));
    this.showStatus();
  }

  private follow({ document, selection: { active } }: vscode.TextEditor): void {
    const { watch, answer } = this.shown.get(document.uri.toString()) ?? {};
    watch?.catchUp();
    if (!answer || answer instanceof Error || active.line < answer.startLine || active.line >= answer.endLine) {
      watch?.refreshSoon();
    }
  }

  private paint(editor: vscode.TextEditor): void {
    const shown = this.shown.get(editor.document.uri.toString());
    // Between an edit and its answer, the bars that are there move with their lines.
    if (!shown || shown.watch.isCurrent) {
      this.bars.paint(editor, shown?.answer instanceof Error ? undefined : shown?.answer);
    }
  }

  private showStatus(): void {
    const answer = this.shown.get(String(vscode.window.activeTextEditor?.document.uri))?.answer;
    if (!answer) {
      this.status.hide();
      return;
    }
    if (answer instanceof Error || !answer.peak) {
      this.status.text = "$(warning) Pressure not known";
      this.status.tooltip = (answer instanceof Error ? answer : answer.error)?.message;
    } else {
      const { vector, scalar, line } = answer.peak;
      this.status.text = `$(graph) Peak: ${vector}v ${scalar}s on line ${line + 1}`;
      this.status.tooltip = `The vector and scalar registers of ${answer.name}. Click to see what is live there.`;
    }
    this.status.show();
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...Array.from(this.shown.values(), ({ watch }) => watch)).dispose();
  }
}

/** Of several editors of a document, the one with the focus counts. */
function cursorIn(uri: string): number | undefined {
  const editors = editorsOf(uri);
  return (editors.find((editor) => editor === vscode.window.activeTextEditor) ?? editors[0])?.selection.active.line;
}
