// The server's commands, as docs/reference/protocol.md gives them.

/** A shader of a document: by its number, or else by a line. */
export interface At {
  uri: string;
  shader?: number;
  line?: number;
  fingerprint?: string;
}

/** A shader as the user saw it. A command fails if the file has another one there by now. */
export interface Seen {
  uri: string;
  shader: number;
  fingerprint: string;
}

export interface ShaderResult {
  shader: number;
  name: string;
  fingerprint: string;
  startLine: number;
  endLine: number;
}

export interface Diff {
  before: string;
  after: string;
  unified: string;
}

export interface Problem {
  message: string;
  line: number | null;
}

export interface ListingLine {
  text: string;
  line: number | null;
  live: number[];
}

export interface Preview extends ShaderResult {
  target: string;
  gaps: Problem[];
  headline: string;
  lines: ListingLine[];
  registers: string[];
  statistics: { name: string; value: number }[];
  error: Problem | null;
}

export interface Verification extends ShaderResult {
  verdict: "same" | "different" | "undecided";
  message: string;
  line: number | null;
  nirLine: number | null;
}

export interface GraphNode {
  label: string;
  line: number | null;
  summary: string[];
  divergent: boolean;
  reachable: boolean;
}

export interface FunctionGraph {
  name: string;
  nodes: GraphNode[];
  edges: { from: number; to: number; kind: string }[];
}

export interface Graph extends ShaderResult {
  functions: FunctionGraph[];
}

export interface Copy {
  shader: number;
  pass: string;
  line: number;
  instructions: number;
  change: number | null;
  errors: number;
  cutOff: boolean;
  fingerprint: string;
}

export type Order = "log" | "change";

export interface Log {
  fingerprint: string;
  histories: { name: string; copies: Copy[] }[];
  note: string | null;
}

export type SearchName = "firstInvalid" | "firstBehaviourChange";

export interface Found {
  copy: Copy;
  line: number;
  origin: { message: string; hunk: string } | null;
  counterexample: object | null;
  linked: [number, number][];
}

export interface Search {
  fingerprint: string;
  found: Found | null;
  undecided: { copy: Copy; reason: string }[];
  assumed: { copy: Copy; assumptions: string[] }[];
  summary: string;
  headline: string;
}

/** A copy and its predecessor, with the inputs on which they differ if a search has found those. */
export interface Pair extends At {
  counterexample?: object;
}

/** What to show from now on. All else stays as it is. */
export interface TraceChange {
  thread?: number;
  iteration?: number;
  loop?: number;
}

export interface Loop {
  line: number;
  endLine: number;
  iterations: number;
  iteration: number;
}

export interface Trace extends ShaderResult {
  thread: number;
  threads: number;
  loops: Loop[];
  summary: string;
}

/** The 32-bit registers that are live after a line. */
export interface Level {
  line: number;
  vector: number;
  scalar: number;
}

export interface Pressure extends ShaderResult {
  peak: Level | null;
  lines: (Level & { text: string })[];
  error: Problem | null;
}

export interface LiveValues extends ShaderResult, Level {
  summary: string;
  values: { class: string; words: number; def: { line: number }; liveUntil: { line: number } }[];
  notes: string[];
}

/** A shader of a run. The fingerprint is that of the whole file, which is a path. */
export interface Place {
  file: string;
  shader: number;
  fingerprint: string;
}

export interface Unpaired extends Place {
  name: string;
}

export interface Figure {
  name: string;
  values: [number, number];
}

export interface Statistic extends Figure {
  helped: number;
  hurt: number;
}

export interface Change {
  name: string;
  summary: string;
  places: [Place, Place];
  figures: Figure[];
  parting: { message: string; places: [Place, Place] } | null;
}

export interface Changes {
  count: number;
  shaders: Change[];
}

export interface Report extends Record<"hurt" | "helped" | "changed" | "undecided", Changes> {
  headline: string;
  notes: string[];
  statistics: Statistic[];
  unpaired: [Unpaired[], Unpaired[]];
}

/** What a code lens or a code action asks to open. */
export interface Show extends Pair, TraceChange {
  view:
    | "preview"
    | "verify"
    | "export"
    | "graph"
    | "slice"
    | "pressure"
    | "liveValues"
    | "trace"
    | "stopTrace"
    | "logDiff"
    | "logValues"
    | "logReduce"
    | SearchName;
  target?: string;
}

/** What the user should know of a pass's result. Only Mesa's own passes have a `check` or `warnings`. */
export interface PassRemarks {
  assumptions: string[];
  warnings: string[];
  check: { verdict: "same" | "different" | "undecided"; message: string; line: number | null } | null;
}

/** Each command's argument and result. */
export interface Commands {
  passes: [
    At,
    ShaderResult & { passes: { name: string; summary: string; effect: string | null; refusal: Problem | null }[] },
  ];
  passDiff: [At & { pass: string }, ShaderResult & Diff & PassRemarks];
  export: [At, ShaderResult & { text: string }];
  applyPass: [Seen & { pass: string }, { applied: boolean }];
  preview: [At & { target: string }, Preview];
  verify: [At, Verification];
  graph: [At, Graph];
  shaderText: [At, ShaderResult & { text: string }];
  slice: [At, ShaderResult & { line: number; lines: number[]; instructions: number }];
  pressure: [At, Pressure];
  liveValues: [At, LiveValues];
  compare: [{ uri: string; other: string; by?: string }, Report];
  comparePair: [{ places: [Place, Place] }, Diff];
  trace: [At & TraceChange, Trace];
  traces: [At, { traces: Trace[] }];
  stopTrace: [At, { stopped: number }];
  log: [At & { order: Order }, Log];
  logDiff: [At, ShaderResult & Diff & { copy: Copy }];
  logValues: [Pair, ShaderResult & Diff & { copy: Copy; thread: number; beforeLine: number; afterLine: number }];
  logReduce: [At, { text: string; summary: string }];
  firstInvalid: [At & { shaderLines: boolean }, Search];
  firstBehaviourChange: [At & { shaderLines: boolean }, Search];
}
