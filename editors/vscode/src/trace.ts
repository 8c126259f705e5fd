// Starting and steering traces. The server shows their values, and the status bar whose they are.
import * as vscode from "vscode";

import type { At, Loop, Trace, TraceChange } from "./protocol";
import { type Server, plain } from "./server";
import { Watch } from "./watch";

const TYPING_PAUSE_MS = 150;

export class Traces implements vscode.Disposable {
  /** By document, from its first trace until it closes. */
  private readonly traced = new Map<string, { watch: Watch<{ traces: Trace[] }>; traces: Trace[] }>();
  private readonly thread = statusItem("chooseThread", "Choose the traced thread", -1);
  private readonly iteration = statusItem("chooseIteration", "Choose the loop iteration", -2);
  private readonly end = statusItem("stopTrace", "Stop tracing", -3);
  private readonly subscriptions = vscode.Disposable.from(
    this.thread,
    this.iteration,
    this.end,
    vscode.window.onDidChangeActiveTextEditor(this.showStatus.bind(this)),
    vscode.window.onDidChangeTextEditorSelection(this.showStatus.bind(this)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      this.forget(uri.toString());
    }),
  );

  constructor(private readonly server: Server) {}

  async show(at: At & TraceChange): Promise<void> {
    await this.change(at);
  }

  async chooseThread(at: At): Promise<void> {
    const { name, shader, fingerprint, thread, threads } = await this.change(this.meant(at));
    const chosen = await askNumber(`Which thread of ${name}`, thread, [0, threads - 1]);
    if (chosen !== undefined) {
      await this.change({ uri: at.uri, shader, fingerprint, thread: chosen });
    }
  }

  async chooseIteration(at: At): Promise<void> {
    const { name, shader, fingerprint, thread, loops } = await this.change(this.meant(at));
    const loop = loopNear(loops, at.line ?? 0);
    if (!loop) {
      throw new Error(`Thread ${thread} of ${name} runs no loop.`);
    }
    const question = `Which iteration of the loop on line ${loop.line + 1}`;
    const iteration = await askNumber(question, loop.iteration, [1, loop.iterations]);
    if (iteration !== undefined) {
      await this.change({ uri: at.uri, shader, fingerprint, iteration, loop: loops.indexOf(loop) + 1 });
    }
  }

  async stop(at: At): Promise<void> {
    const meant = this.meant(at);
    // A shader that an edit has broken is still traced, but is not among the traces.
    await this.server.ask("stopTrace", meant.shader === undefined ? { uri: at.uri } : meant);
    await this.traced.get(at.uri)?.watch.refresh();
  }

  /** Traces end with their server. */
  forgetAll(): void {
    [...this.traced.keys()].forEach(this.forget.bind(this));
  }

  private async change(at: At & TraceChange): Promise<Trace> {
    const trace = await this.server.ask("trace", at);
    await (this.traced.get(at.uri) ?? this.follow(at.uri)).watch.refresh();
    void offerHints(at.uri);
    return trace;
  }

  private follow(uri: string): { watch: Watch<{ traces: Trace[] }> } {
    const watch = new Watch(uri, {
      pauseMs: TYPING_PAUSE_MS,
      ask: (token) => this.server.ask("traces", { uri }, token),
      show: (answer) => {
        followed.traces = answer instanceof Error ? [] : answer.traces;
        this.showStatus();
      },
    });
    const followed = { watch, traces: [] as Trace[] };
    this.traced.set(uri, followed);
    return followed;
  }

  private forget(uri: string): void {
    this.traced.get(uri)?.watch.dispose();
    this.traced.delete(uri);
    this.showStatus();
  }

  /** The trace of the shader at that line, or else the document's first. */
  private near(uri: string, line = 0): Trace | undefined {
    const traces = this.traced.get(uri)?.traces ?? [];
    return traces.find(({ startLine, endLine }) => startLine <= line && line < endLine) ?? traces[0];
  }

  /** A command without a shader is about the trace that the status bar shows. */
  private meant(at: At): At {
    return { shader: this.near(at.uri, at.line)?.shader, ...at };
  }

  private showStatus(): void {
    const editor = vscode.window.activeTextEditor;
    const line = editor?.selection.active.line ?? 0;
    const trace = this.near(String(editor?.document.uri), line);
    const loop = trace && loopNear(trace.loops, line);
    setText(this.thread, trace && `$(eye) Shader ${trace.shader}: thread ${trace.thread} of ${trace.threads}`);
    setText(this.iteration, loop && `Loop on line ${loop.line + 1}: iteration ${loop.iteration} of ${loop.iterations}`);
    setText(this.end, trace && "$(debug-stop) Stop tracing");
  }

  dispose(): void {
    this.forgetAll();
    this.subscriptions.dispose();
  }
}

/** Of the loops that the thread runs, the innermost around the line, or else the first. */
function loopNear(loops: Loop[], line: number): Loop | undefined {
  const run = loops.filter(({ iterations }) => iterations > 0);
  return run.filter((loop) => loop.line <= line && line < loop.endLine).at(-1) ?? run[0];
}

async function askNumber(question: string, now: number, [least, most]: [number, number]): Promise<number | undefined> {
  const isValid = (text: string): boolean => /^\s*\d+\s*$/.test(text) && Number(text) >= least && Number(text) <= most;
  const typed = await vscode.window.showInputBox({
    prompt: plain(`${question}, from ${least} to ${most}?`),
    value: String(now),
    validateInput: (text) => (isValid(text) ? undefined : `Type a number from ${least} to ${most}.`),
  });
  return typed === undefined ? undefined : Number(typed);
}

async function offerHints(uri: string): Promise<void> {
  const settings = vscode.workspace.getConfiguration("editor.inlayHints", {
    uri: vscode.Uri.parse(uri),
    languageId: "nir",
  });
  if (!["off", "offUnlessPressed", "false"].includes(String(settings.get("enabled")))) {
    return;
  }
  const message = "Traced values are inlay hints, which you have turned off. A hover still shows them.";
  if (await vscode.window.showWarningMessage(message, "Turn Them On for NIR")) {
    await settings.update("enabled", "on", vscode.ConfigurationTarget.Global, true);
  }
}

function statusItem(command: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(command, vscode.StatusBarAlignment.Left, priority);
  return Object.assign(item, { name: `NIR: ${name}`, tooltip: name, command: `nir-lsp.${command}` });
}

function setText(item: vscode.StatusBarItem, text: string | undefined): void {
  item.text = text ?? "";
  item[text ? "show" : "hide"]();
}
