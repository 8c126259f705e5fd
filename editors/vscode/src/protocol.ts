// The server's commands, as docs/protocol.md gives them.

/** A shader of a document: by its number, or else by a line. */
export interface At {
  uri: string;
  shader?: number;
  line?: number;
}

export interface ShaderResult {
  version: number | null;
  shader: number;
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

export interface Preview extends ShaderResult {
  lines: { text: string; line: number | null; live: number[] }[];
  registers: string[];
  statistics: { name: string; value: number }[];
  error: Problem | null;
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

export interface Copy {
  shader: number;
  pass: string;
  line: number;
  previous: number | null;
  instructions: number;
  change: number | null;
  errors: number;
}

export interface History {
  name: string;
  copies: Copy[];
}

export type SearchName = "firstInvalid" | "firstBehaviourChange";

interface Search {
  version: number | null;
  found: { copy: Copy; line: number } | null;
  summary: string;
}

/** What a code lens or a code action asks to open. */
export interface Show extends At {
  view: "preview" | "graph" | "logDiff" | SearchName;
  target?: string;
}

/** Each command's argument and result. */
export interface Commands {
  passes: [
    At,
    ShaderResult & { passes: { name: string; summary: string; effect: string | null; refusal: Problem | null }[] },
  ];
  passDiff: [At & { pass: string }, ShaderResult & Diff];
  applyPass: [At & { pass: string; version?: number }, { applied: boolean }];
  preview: [At & { target: string }, Preview];
  graph: [At, ShaderResult & { functions: FunctionGraph[] }];
  shaderText: [At, ShaderResult & { text: string }];
  log: [At, { version: number | null; histories: History[] }];
  logDiff: [At, Diff & { copy: Copy }];
  firstInvalid: [At, Search];
  firstBehaviourChange: [At, Search];
}
