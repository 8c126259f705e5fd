// How the tree of a log's passes looks, and what a click on a row does.
import * as vscode from "vscode";

import { fileName } from "./editors";
import type { Copy, Log, Order, Search, Seen } from "./protocol";

const MOST_EXPANDED = 8;
const ORDERS = { log: "Listed in the order of the log.", change: "Listed by change, largest first." };

export interface Row {
  id: string;
  label: string;
  description: string;
  tooltip?: string;
  iconPath?: vscode.ThemeIcon;
  collapsibleState?: vscode.TreeItemCollapsibleState;
  contextValue?: string;
  command?: vscode.Command;
  children?: Row[];
  place?: Seen;
}

export interface Listed {
  uri: string;
  /** Absent until the server first answers. */
  answer?: { log: Log; order: Order } | Error;
  search?: Search;
}

export class PassTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private rows: Row[] = [];
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("nir-lsp.passes", { treeDataProvider: this });

  getChildren(parent?: Row): Row[] {
    return parent ? (parent.children ?? []) : this.rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return Object.assign(new vscode.TreeItem(row.label), row);
  }

  show({ uri, answer, search }: Listed): void {
    this.view.title = fileName(uri);
    if (!answer || answer instanceof Error) {
      this.fill(answer?.message ?? `Reading ${fileName(uri)}…`, []);
      return;
    }
    const { log, order } = answer;
    // A search says nothing about other contents.
    const current = search?.fingerprint === log.fingerprint ? search : undefined;
    this.fill(log.note ?? `${current?.summary ?? ""} ${ORDERS[order]}`.trim(), rowsOfLog(uri, log, current));
  }

  private fill(message: string, rows: Row[]): void {
    this.view.message = message;
    // VS Code drops a click on a row that is being replaced.
    if (JSON.stringify(rows) !== JSON.stringify(this.rows)) {
      this.rows = rows;
      this.changed.fire(undefined);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.changed, this.view).dispose();
  }
}

function rowsOfLog(uri: string, { histories }: Log, search?: Search): Row[] {
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const skipped = new Map(search?.undecided.map(({ copy, reason }) => [copy.shader, reason]));
  const marked = (copy: Copy): Row => {
    const [row, reason] = [rowOfCopy(uri, copy), skipped.get(copy.shader)];
    if (copy.shader === search?.found?.copy.shader) {
      return { ...row, description: "at fault", tooltip: search.summary, iconPath: icon("bug", "errorForeground") };
    }
    if (reason !== undefined) {
      const tooltip = `${copy.pass}: shader ${copy.shader}, skipped: ${reason}`;
      return { ...row, description: "skipped", tooltip, iconPath: icon("question", "charts.yellow") };
    }
    return row;
  };
  const rows: Row[] = histories.map(({ name, copies }, place) => ({
    id: `${uri} history ${place}`,
    label: name,
    description: `${copies.length} ${copies.length === 1 ? "pass" : "passes"}`,
    collapsibleState: histories.length <= MOST_EXPANDED ? Expanded : Collapsed,
    children: copies.map(marked),
  }));
  if (search && skipped.size > 0) {
    const children = search.undecided.map(({ copy, reason }) => ({
      ...marked(copy),
      id: `${uri} skipped ${copy.shader}`,
      description: reason,
    }));
    const description = String(skipped.size);
    rows.unshift({ id: `${uri} skipped`, label: "Skipped", description, collapsibleState: Expanded, children });
  }
  return rows;
}

function rowOfCopy(uri: string, copy: Copy): Row {
  const { pass, shader, fingerprint, instructions, change, cutOff } = copy;
  const place = { uri, shader, fingerprint };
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

function icon(name: string, colour: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, new vscode.ThemeColor(colour));
}
