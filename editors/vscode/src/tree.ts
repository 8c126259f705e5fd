// How the tree of a log's passes looks, and what a click on a row does.
import * as vscode from "vscode";

import { fileName } from "./editors";
import { offersOf, placeOf } from "./fault";
import type { Copy, Found, Log, Order, Search } from "./protocol";
import { type Row, RowTree, icon } from "./rows";

const MOST_EXPANDED = 8;
const ORDERS = { log: "Listed in the order of the log.", change: "Listed by change, largest first." };
const FAULT = icon("bug", "errorForeground");
const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;

export interface Listed {
  uri: string;
  /** Absent until the server first answers. */
  answer?: { log: Log; order: Order } | Error;
}

export class PassTree extends RowTree {
  /** The latest of each log, so that it is still there after another was listed. */
  private readonly searches = new Map<string, Search>();

  constructor() {
    super("nir-lsp.passes");
  }

  remember(uri: string, search: Search): void {
    this.searches.set(uri, search);
  }

  show({ uri, answer }: Listed): void {
    this.view.title = fileName(uri);
    if (!answer || answer instanceof Error) {
      this.fill(answer?.message ?? `Reading ${fileName(uri)}…`, []);
      return;
    }
    const [{ log, order }, search] = [answer, this.searches.get(uri)];
    // A search says nothing about other contents.
    const current = search?.fingerprint === log.fingerprint ? search : undefined;
    // The message doesn't scroll, and a counterexample's inputs would push the rows out of view.
    const outcome = current?.found?.origin ? `${current.headline} ${current.found.origin.message}.` : current?.summary;
    this.fill(log.note ?? `${outcome ?? ""} ${ORDERS[order]}`.trim(), rowsOfLog(uri, log, current));
  }
}

/** What a search says of the pairs that it has no plain answer for. */
interface Remarks {
  label: string;
  iconPath: vscode.ThemeIcon;
  collapsibleState: vscode.TreeItemCollapsibleState;
  pairs: { copy: Copy; reason: string }[];
}

function remarksOf({ undecided, assumed }: Search): Remarks[] {
  return [
    { label: "Skipped", iconPath: icon("question", "charts.yellow"), collapsibleState: Expanded, pairs: undecided },
    {
      label: "Assumed",
      iconPath: icon("info", "descriptionForeground"),
      collapsibleState: Collapsed,
      pairs: assumed.map(({ copy, assumptions }) => ({ copy, reason: assumptions.join("; ") })),
    },
  ].filter(({ pairs }) => pairs.length > 0);
}

function rowsOfLog(uri: string, { histories }: Log, search?: Search): Row[] {
  const [rows, marked] = [[] as Row[], new Map<number, Row>()];
  if (search?.found) {
    const { copy, linked } = search.found;
    marked.set(copy.shader, {
      ...rowOfCopy(uri, copy),
      description: linked.length > 0 ? "wrong since linking" : "at fault",
      tooltip: search.summary,
      iconPath: FAULT,
    });
    rows.push({ ...rowOfFault(uri, search.found), tooltip: search.summary });
  }
  for (const { label, iconPath, collapsibleState, pairs } of search ? remarksOf(search) : []) {
    const word = label.toLowerCase();
    const children = pairs.map(({ copy, reason }) => {
      const tooltip = `${copy.pass}: shader ${copy.shader}, ${word}: ${reason}`;
      const row = { ...rowOfCopy(uri, copy), description: word, tooltip, iconPath };
      marked.set(copy.shader, row);
      return { ...row, id: `${uri} ${word} ${copy.shader}`, description: reason };
    });
    rows.push({ id: `${uri} ${word}`, label, description: String(pairs.length), collapsibleState, children });
  }
  return rows.concat(
    histories.map(({ name, copies }, place) => ({
      id: `${uri} history ${place}`,
      label: name,
      description: `${copies.length} ${copies.length === 1 ? "pass" : "passes"}`,
      collapsibleState: histories.length <= MOST_EXPANDED ? Expanded : Collapsed,
      children: copies.map((copy) => marked.get(copy.shader) ?? rowOfCopy(uri, copy)),
    })),
  );
}

/** The way back to the line, and the buttons of the search's message, which soon goes. */
function rowOfFault(uri: string, found: Found): Row {
  const row = (label: string, symbol: string, command: string, ...parameters: unknown[]): Row => ({
    id: `${uri} fault ${label}`,
    label,
    description: "",
    iconPath: new vscode.ThemeIcon(symbol),
    command: { title: label, command, arguments: parameters },
  });
  const children = [
    row(found.origin ? "Go to the First Wrong Value" : "Go to the Line", "arrow-right", "nir-lsp.goToFault", {
      uri,
      found,
    }),
    ...offersOf(uri, found).map(({ title, symbol, show }) => row(title, symbol, "nir.show", show)),
  ];
  const description = found.linked.length > 0 ? "linking" : found.copy.pass;
  return { id: `${uri} fault`, label: "At Fault", description, collapsibleState: Expanded, children };
}

function rowOfCopy(uri: string, copy: Copy): Row {
  const { pass, shader, instructions, change, cutOff } = copy;
  const place = placeOf(uri, copy);
  return {
    id: `${uri} shader ${shader}`,
    place,
    label: change ? `${change > 0 ? "+" : "−"}${Math.abs(change)} ${pass}` : pass,
    description: cutOff ? "cut off" : String(instructions),
    tooltip: `${pass}: shader ${shader}, ${cutOff ? "cut off" : `${instructions} instructions`}, line ${copy.line + 1}`,
    iconPath: iconOf(copy),
    contextValue: "copy",
    command:
      change === null
        ? { title: "Go to the shader", command: "nir-lsp.goToCopy", arguments: [{ place }] }
        : { title: "Show the diff", command: "nir.show", arguments: [{ view: "logDiff", ...place }] },
  };
}

function iconOf({ change, errors, cutOff }: Copy): vscode.ThemeIcon {
  if (errors > 0) {
    return icon("error", "errorForeground");
  }
  if (!change) {
    return icon(cutOff ? "debug-disconnect" : "circle-small", "descriptionForeground");
  }
  return change < 0 ? icon("arrow-down", "charts.green") : icon("arrow-up", "charts.red");
}
