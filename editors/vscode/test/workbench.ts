// What a user does and sees in one window. Each step waits for a state, for PATIENCE_MS at most.
import assert from "node:assert/strict";
import { join } from "node:path";

import type { Locator, Page } from "playwright-core";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90_000);
const LOADING_MS = 4 * PATIENCE_MS;
const POLL_MS = 200;

export class Workbench {
  constructor(
    readonly page: Page,
    readonly folder: string,
  ) {}

  /** Opens the folder, and waits until the extension has started its server. */
  async load(address: string): Promise<void> {
    this.page.setDefaultTimeout(LOADING_MS);
    await this.page.goto(`${address}/?folder=${this.folder}`);
    await this.openNir("sum.nir");
    this.page.setDefaultTimeout(PATIENCE_MS);
  }

  /** Drops every edit, editor and notification. */
  async tidy(): Promise<void> {
    const edited = this.page.locator(".tab.dirty");
    if ((await edited.count()) > 0) {
      await edited.click();
      await this.run("File: Revert File");
      await edited.waitFor({ state: "detached" });
    }
    await this.run("Notifications: Clear All Notifications");
    await this.run("View: Close All Editor Groups");
    await this.page.locator(".tab").first().waitFor({ state: "detached" });
  }

  /** Types into the quick input that is open, and takes the entry with that text once it leads. */
  async pick(typed: string, entry = typed): Promise<void> {
    await this.page.locator(".quick-input-widget input[type=text]").fill(typed);
    await this.page.locator(".quick-input-list .monaco-list-row.focused", { hasText: entry }).waitFor();
    await this.page.keyboard.press("Enter");
  }

  async run(command: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(`>${command}`, command);
  }

  /** A file's row in the Explorer, which a log's passes may have replaced. */
  async file(name: string): Promise<Locator> {
    const explorer = this.page.locator(".explorer-folders-view");
    if (await this.passes().isVisible()) {
      await this.run("View: Show Explorer");
    }
    return explorer.getByRole("treeitem", { name });
  }

  /** Opens a file, and waits until its editor has the focus. */
  async open(name: string): Promise<void> {
    await (await this.file(name)).dblclick();
    await this.page.locator(`.monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  /** Opens a file, and waits until the server has read it. */
  async openNir(name: string): Promise<void> {
    await this.open(name);
    await this.lens(/graph/i).waitFor();
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(`:${line}:${column}`, `line ${line}`);
    await this.status(`Ln ${line}, Col ${column}`).waitFor();
  }

  /** The editor group at that place, from 0. */
  group(place: number): Locator {
    return this.page.locator(".editor-group-container").nth(place);
  }

  /** A line in view with that text, in which any run of spaces matches any other. */
  line(text: string, within = this.page.locator(".part.editor")): Locator {
    return within.locator(".view-line", { hasText: text }).first();
  }

  lens(title: RegExp): Locator {
    return this.page.locator(".codelens-decoration a:visible", { hasText: title }).first();
  }

  status(text: string): Locator {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  /** The side bar, while it has the passes of a log. */
  passes(log = ""): Locator {
    const title = this.page.locator(".composite.title", { hasText: "NIR Passes" }).filter({ hasText: log });
    return this.page.locator(".part.sidebar", { has: title });
  }

  /** Waits until an extension has marked the line. Marks are in a layer of their own, and the line may still move. */
  async waitForMark(text: string, within: Locator): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const top = await this.line(text, within).evaluate((line: { style: { top: string } }) => line.style.top);
      const row = within.locator(`.view-overlays > div:is([style*="top:${top}"], [style*="top: ${top}"])`);
      const mark = row.locator("[class*=TextEditorDecorationType]");
      if ((await mark.count()) > 0) {
        return;
      }
      assert.ok(Date.now() < deadline, `the line with ${text} is not marked`);
      await this.page.waitForTimeout(POLL_MS);
    }
  }

  /** Saves a picture to the folder that SCREENSHOTS names, if it is set. */
  async photograph(name: string): Promise<void> {
    if (process.env.SCREENSHOTS) {
      await this.page.waitForTimeout(1500);
      await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    }
  }
}
