// A tree view that is filled all at once.
import * as vscode from "vscode";

import type { Seen } from "./protocol";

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

export class RowTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private rows: Row[] = [];
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;

  constructor(id: string) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  getChildren(parent?: Row): Row[] {
    return parent ? (parent.children ?? []) : this.rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return Object.assign(new vscode.TreeItem(row.label), row);
  }

  fill(message: string, rows: Row[]): void {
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

export function icon(name: string, colour: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, new vscode.ThemeColor(colour));
}
