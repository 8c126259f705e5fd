// How the rows of a comparison look, and what a click on one does.
import * as vscode from "vscode";

import type { Change, Changes, Figure, Report, Statistic, Unpaired } from "./protocol";
import { type Row, icon } from "./rows";

const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
const QUIET = "descriptionForeground";
const LISTS = [
  { key: "hurt", label: "Hurt", iconPath: icon("arrow-up", "charts.red") },
  { key: "helped", label: "Helped", iconPath: icon("arrow-down", "charts.green") },
  { key: "changed", label: "Otherwise Changed", iconPath: icon("circle-small", QUIET) },
  { key: "undecided", label: "Undecided", iconPath: icon("question", "charts.yellow") },
] as const;

/** `by` is the statistic that the user chose to judge by. */
export function rowsOfReport(report: Report, by?: string): Row[] {
  const changes = LISTS.map(({ key, label, iconPath }) => ({
    ...group(
      label,
      report[key].shaders.map((change) => ({ ...rowOfChange(change), iconPath })),
    ),
    description: countOf(report[key]),
  }));
  const unpaired = report.unpaired.map((shaders, side) => ({
    ...group(
      `Only in ${side === 0 ? "A" : "B"}`,
      shaders.map((shader) => rowOfUnpaired(shader, side)),
    ),
    collapsibleState: Collapsed,
  }));
  const totals = report.statistics
    .filter(({ name, helped, hurt }) => helped + hurt > 0 || name === by)
    .map((statistic) => rowOfTotal(statistic, statistic.name === by));
  const groups = [...changes, ...unpaired, group("Totals That Changed", totals)];
  return groups.filter(({ children }) => children?.length);
}

function group(label: string, children: Row[]): Row {
  return { id: label, label, description: String(children.length), collapsibleState: Expanded, children };
}

function countOf({ count, shaders }: Changes): string {
  return shaders.length < count ? `the first ${shaders.length} of ${count}` : String(count);
}

function rowOfChange({ name, summary, places, figures, parting }: Change): Row {
  const id = JSON.stringify(places.map(({ file, shader }) => [file, shader]));
  const row = {
    id,
    label: name,
    description: summary,
    tooltip: [name, ...figures.map((figure) => `${figure.name} ${movement(figure)}`)].join("\n"),
    command: { title: "Show the diff", command: "nir-lsp.comparePair", arguments: [{ places, title: name }] },
  };
  if (!parting) {
    return row;
  }
  const pair = { places: parting.places, title: `${name}: ${parting.message}` };
  const child = {
    id: `${id} parting`,
    label: parting.message,
    description: "",
    iconPath: icon("git-branch", QUIET),
    command: { ...row.command, arguments: [pair] },
  };
  return { ...row, collapsibleState: Expanded, children: [child] };
}

function rowOfUnpaired({ name, ...place }: Unpaired, side: number): Row {
  return {
    id: JSON.stringify([side, place.file, place.shader]),
    label: name,
    description: `shader ${place.shader}`,
    iconPath: icon(side === 0 ? "diff-removed" : "diff-added", QUIET),
    command: { title: "Go to the shader", command: "nir-lsp.goToUnpaired", arguments: [place] },
  };
}

function rowOfTotal(statistic: Statistic, isChosen: boolean): Row {
  const { name, helped, hurt } = statistic;
  const title = isChosen ? "Judge by instructions again" : `Judge the shaders by ${name}`;
  return {
    id: `total ${name}`,
    label: name,
    description: `${movement(statistic)}, ${hurt} hurt, ${helped} helped`,
    tooltip: title,
    iconPath: icon(isChosen ? "check" : "graph", QUIET),
    command: { title, command: "nir-lsp.compareBy", arguments: [isChosen ? undefined : name] },
  };
}

/** "46 → 52 (+13.04%)" */
function movement({ values: [before, after] }: Figure): string {
  const share = `${after < before ? "" : "+"}${((100 * (after - before)) / before).toFixed(2)}%`;
  return `${before} → ${after}${before === 0 ? "" : ` (${share})`}`;
}
