// Diffs, and single shaders of a huge log. They never change, and are marked once their file no longer has their shader.
import * as vscode from "vscode";

import { isHuge } from "./detection";
import { goTo } from "./editors";
import type { StaleMarks } from "./marks";
import type { At, Diff, Place, Seen } from "./protocol";
import type { Server } from "./server";
import { type View, Watch } from "./watch";

const PAUSE_MS = 300;
const SCHEMES = ["nir-diff", "nir-pass", "nir-values", "nir-shader"] as const;

type Scheme = (typeof SCHEMES)[number];

interface Excerpt {
  text: string;
  /** Absent for a comparison, which has two. */
  origin?: Seen;
  watch: Watch<unknown>;
}

export class Excerpts implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly excerpts = new Map<string, Excerpt>();
  private created = 0;
  private readonly subscriptions = vscode.Disposable.from(
    ...SCHEMES.map((scheme) => vscode.workspace.registerTextDocumentContentProvider(scheme, this)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      this.excerpts.get(uri.toString())?.watch.dispose();
      if (this.excerpts.delete(uri.toString())) {
        this.marks.set(uri, undefined);
      }
    }),
  );

  constructor(
    private readonly server: Server,
    private readonly marks: StaleMarks,
  ) {}

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.excerpts.get(uri.toString())?.text ?? "// This view was closed. Open it again from its file.";
  }

  originOf(uri: string): Seen | undefined {
    return this.excerpts.get(uri)?.origin;
  }

  create(scheme: Scheme, name: string, text: string, origin: Seen): vscode.Uri {
    const ask = (token: vscode.CancellationToken): Promise<unknown> => this.server.ask("shaderText", origin, token);
    return this.add(scheme, name, { text, origin }, origin.uri, { ask });
  }

  /** The excerpt is out of date while the `check` of its `file` fails. */
  private add(
    scheme: Scheme,
    name: string,
    excerpt: Omit<Excerpt, "watch">,
    file: string,
    check: Pick<View<unknown>, "ask" | "readsFromDisk">,
  ): vscode.Uri {
    // Values end long lines, and a comment's colour is lost on a diff's. Their own language wraps and brightens them.
    const path = `${name.replaceAll("/", "_")}.${scheme === "nir-values" ? scheme : "nir"}`;
    const uri = vscode.Uri.from({ scheme, path, query: String(this.created++) });
    const watch = new Watch(file, {
      ...check,
      pauseMs: PAUSE_MS,
      isSlow: true,
      show: (answer) => {
        this.marks.set(uri, answer instanceof Error ? { reason: answer.message } : undefined);
      },
    });
    watch.catchUp();
    this.excerpts.set(uri.toString(), { ...excerpt, watch });
    return uri;
  }

  /** Goes to a line of a shader, counted from its start. That of a huge log opens on its own. */
  async goTo(place: At, line = 0): Promise<vscode.TextEditor> {
    const { name, text, startLine, shader, fingerprint } = await this.server.ask("shaderText", place);
    return (await isHuge(place.uri))
      ? goTo(this.create("nir-shader", name, text, { shader, fingerprint, ...place }).toString(), line)
      : goTo(place.uri, startLine + line);
  }

  /** The two sides, for VS Code's own diff view. */
  createDiff(scheme: Scheme, { before, after }: Diff, origin: Seen): [vscode.Uri, vscode.Uri] {
    return [this.create(scheme, "before", before, origin), this.create(scheme, "after", after, origin)];
  }

  /** Likewise, of a shader in each of two runs. */
  createComparison({ before, after }: Diff, places: [Place, Place]): [vscode.Uri, vscode.Uri] {
    const fileOf = ({ file }: Place): string => vscode.Uri.file(file).toString();
    const side = (name: string, text: string, place: Place): vscode.Uri =>
      this.add("nir-diff", name, { text }, fileOf(place), {
        readsFromDisk: places.map(fileOf),
        ask: (token) => this.server.ask("comparePair", { places }, token),
      });
    return [side("A", before, places[0]), side("B", after, places[1])];
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...Array.from(this.excerpts.values(), ({ watch }) => watch)).dispose();
  }
}
