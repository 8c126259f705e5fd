// How the tree of a log's passes looks, and what a click on a row does.
import * as vscode from "vscode";

import type { Copy, History } from "./protocol";

const MOST_EXPANDED = 8;

export function rowOfHistory({ name, copies }: History, histories: number): vscode.TreeItem {
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const row = new vscode.TreeItem(name, histories <= MOST_EXPANDED ? Expanded : Collapsed);
  row.description = `${copies.length} ${copies.length === 1 ? "pass" : "passes"}`;
  return row;
}

export function rowOfCopy(copy: Copy, log: string): vscode.TreeItem {
  const { pass, shader, instructions } = copy;
  const change = copy.change ?? 0;
  const label = change === 0 ? pass : `${change > 0 ? "+" : "−"}${Math.abs(change)} ${pass}`;
  return Object.assign(new vscode.TreeItem(label), {
    description: String(instructions),
    tooltip: `${pass}: shader ${shader}, ${instructions} instructions, line ${copy.line + 1}`,
    iconPath: iconOf(change, copy.errors),
    contextValue: "copy",
    command:
      copy.previous === null
        ? { title: "Go to the shader", command: "nir-lsp.goToCopy", arguments: [copy] }
        : { title: "Show the diff", command: "nir.show", arguments: [{ view: "logDiff", uri: log, shader }] },
  });
}

function iconOf(change: number, errors: number): vscode.ThemeIcon {
  const icon = (name: string, colour: string): vscode.ThemeIcon =>
    new vscode.ThemeIcon(name, new vscode.ThemeColor(colour));
  if (errors > 0) {
    return icon("error", "errorForeground");
  }
  if (change === 0) {
    return icon("circle-small", "descriptionForeground");
  }
  return change < 0 ? icon("arrow-down", "charts.green") : icon("arrow-up", "charts.orange");
}
