// What a user does and sees in one window. Each step waits for a state, for PATIENCE_MS at most.
import assert from "node:assert/strict";
import { appendFile, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

import type { FrameLocator, Locator, Page } from "playwright-core";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90_000);
const LOADING_MS = 4 * PATIENCE_MS;
const POLL_MS = 200;
const RETRY_MS = 5000;
const MARK = "[class*=TextEditorDecorationType]";

export class Workbench {
  constructor(
    readonly page: Page,
    readonly folder: string,
  ) {}

  /** Opens the folder, and waits until the extension has started its server and VS Code its file watcher. */
  async load(address: string): Promise<void> {
    this.page.setDefaultTimeout(LOADING_MS);
    await this.page.goto(`${address}/?folder=${this.folder}`);
    await this.openNir("sum.nir");
    await this.until(
      "VS Code watches the folder",
      async () => {
        const isSeen = await (await this.file("watched.txt")).isVisible();
        await this.write("watching.txt", "");
        await rename(join(this.folder, "watching.txt"), join(this.folder, "watched.txt"));
        return isSeen;
      },
      LOADING_MS,
    );
    this.page.setDefaultTimeout(PATIENCE_MS);
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load", { timeout: LOADING_MS }), this.run("Developer: Reload Window")]);
    await this.lens(/graph/i).waitFor({ timeout: LOADING_MS });
  }

  /** Drops every edit, editor and notification. */
  async tidy(): Promise<void> {
    const edited = this.page.locator(".tab.dirty");
    for (let left = await edited.count(); left > 0; left--) {
      await edited.first().click();
      await this.run("View: Revert and Close Editor");
      await edited.nth(left - 1).waitFor({ state: "detached" });
    }
    await this.run("Notifications: Clear All Notifications");
    await this.closeAll();
  }

  async closeAll(): Promise<void> {
    await this.run("View: Close All Editor Groups");
    await this.page.locator(".tab").first().waitFor({ state: "detached" });
  }

  /** As a driver does, behind the editor's back. */
  async write(name: string, text: string): Promise<void> {
    await mkdir(dirname(join(this.folder, name)), { recursive: true });
    await writeFile(join(this.folder, name), text);
  }

  append(name: string, text: string): Promise<void> {
    return appendFile(join(this.folder, name), text);
  }

  remove(name: string): Promise<void> {
    return rm(join(this.folder, name));
  }

  async paste(text: string): Promise<void> {
    await this.page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(text)})`);
    await this.page.keyboard.press("Control+v");
  }

  /** Types into the quick input that is open, and takes the entry with that text once it leads. */
  async pick(typed: string, entry = typed, timeout?: number): Promise<void> {
    await this.page.locator(".quick-input-widget input[type=text]").fill(typed, { timeout });
    await this.page.locator(".quick-input-list .monaco-list-row.focused", { hasText: entry }).waitFor({ timeout });
    await this.page.keyboard.press("Enter");
  }

  /** Answers the file dialog with that title. It starts in the last file's folder, and may overwrite what is typed. */
  async chooseFile(title: string, name: string): Promise<void> {
    const [dialog, path] = [this.page.locator(".quick-input-widget", { hasText: title }), join(this.folder, name)];
    const input = dialog.locator("input[type=text]");
    await dialog.getByText("..", { exact: true }).waitFor();
    await this.until(`the dialog has taken ${name}`, async () => {
      if (await dialog.isVisible()) {
        await input.fill(path);
        await input.press("Enter");
        await dialog.waitFor({ state: "hidden", timeout: RETRY_MS }).catch(() => undefined);
      }
      return dialog.isHidden();
    });
  }

  /** The palette closes if anything else takes the focus, and is then opened again. */
  async run(command: string): Promise<void> {
    await this.until(`the palette has taken "${command}"`, async () => {
      await this.page.keyboard.press("F1");
      return this.pick(`>${command}`, command, RETRY_MS).then(
        () => true,
        () => false,
      );
    });
  }

  /** Opens a menu of code actions, and takes one. */
  async act(menu: string, action: string): Promise<void> {
    await this.run(menu);
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: action });
    // The menu ignores the mouse until that has moved.
    await row.hover({ force: true });
    await row.click();
  }

  /** A file's row in the Explorer, which a log's passes may have replaced. */
  async file(name: string): Promise<Locator> {
    const explorer = this.page.locator(".explorer-folders-view");
    if (await this.passes().isVisible()) {
      await this.run("View: Show Explorer");
    }
    return explorer.getByRole("treeitem", { name, exact: true });
  }

  /** Opens a file, by default with one click, so that the next editor takes its tab. Its editor gets the focus. */
  async open(name: string, how = { clickCount: 1 }): Promise<void> {
    await (await this.file(name)).click(how);
    const editor = this.page.locator(`.monaco-editor[data-uri$="/${name}"]`);
    await editor.waitFor();
    await this.run("View: Focus Active Editor Group");
    await editor.and(this.page.locator(".focused")).waitFor();
  }

  /** Likewise, and waits until the server has read it. */
  async openNir(name: string, how?: { clickCount: number }): Promise<void> {
    await this.open(name, how);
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

  /** Clicks a lens, and waits for `effect`. Its row must have the shader's size already, or the click could be dead. */
  async press(title: RegExp, effect: Locator): Promise<void> {
    const row = this.page.locator(".codelens-decoration:visible", { hasText: title }).first();
    assert.match((await row.textContent()) ?? "", /\d+\sinstruction/);
    await this.lens(title).click();
    await effect.waitFor();
  }

  hover(text: string): Locator {
    return this.page.locator(".monaco-hover:visible", { hasText: text }).first();
  }

  status(text: string): Locator {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  /** The side bar, while it has the passes of a log. */
  passes(log = ""): Locator {
    const title = this.page.locator(".composite.title", { hasText: "NIR Passes" }).filter({ hasText: log });
    return this.page.locator(".part.sidebar", { has: title });
  }

  /** Brings the list forward, without choosing its log. */
  async showPasses(log: string): Promise<void> {
    if (!(await this.passes().isVisible())) {
      await this.run("Focus on NIR Passes View");
    }
    await this.passes(log).waitFor();
  }

  row(name: string): Locator {
    return this.passes().getByRole("treeitem", { name });
  }

  /** The list of two runs' shaders. */
  comparison(): Locator {
    return this.page.locator(".part.panel");
  }

  compared(name: string): Locator {
    return this.comparison().locator(".monaco-list-row", { hasText: name }).first();
  }

  /** Selects files or folders in the Explorer, and takes an entry of their context menu. */
  async chooseFor(names: string[], entry: string): Promise<void> {
    for (const [place, name] of names.entries()) {
      await (await this.file(name)).click({ modifiers: place > 0 ? ["Control"] : [] });
    }
    await (await this.file(names.at(-1) ?? "")).click({ button: "right" });
    await this.page.getByRole("menuitem", { name: entry }).hover();
    await this.page.keyboard.press("Enter");
  }

  tab(title: string | RegExp): Locator {
    return this.page.locator(".tab", { has: this.page.locator(".label-name", { hasText: title }) });
  }

  /** Waits until a tab has, or lacks, the colour of one that is out of date. A listing's lock hides the badge. */
  async waitForStale(tab: Locator, isStale = true): Promise<void> {
    await this.until(`the tab is ${isStale ? "stale" : "current"}`, async () => {
      const colour = await tab.locator(".label-name").evaluate((label) => getComputedStyle(label).color);
      const warning = await tab.evaluate((within) => {
        const probe = within.appendChild(document.createElement("i"));
        probe.style.color = "var(--vscode-list-warningForeground)";
        const { color } = getComputedStyle(probe);
        probe.remove();
        return color;
      });
      return (colour === warning) === isStale;
    });
  }

  message(text: string): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  /** Waits for a notification with that text, of which nothing is cut off. */
  async waitForWholeMessage(text: string): Promise<void> {
    const message = this.message(text).locator(".notification-list-item-message");
    await this.until(`all of the message with ${text} is shown`, () =>
      message.evaluate((shown) => shown.scrollWidth <= shown.clientWidth && shown.scrollHeight <= shown.clientHeight),
    );
  }

  listing(): Locator {
    return this.page.locator('.monaco-editor[data-uri^="nir-preview"]');
  }

  graph(): FrameLocator {
    return this.page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
  }

  block(text: string): Locator {
    return this.graph().locator(".block", { hasText: text });
  }

  /** Waits until the passes' rows have those labels. */
  async waitForRows(labels: string[]): Promise<void> {
    const rows = this.passes().locator('[aria-level="2"]');
    await this.until(`the rows are ${labels.join()}`, async () => {
      for (const [place, label] of labels.entries()) {
        const row = rows.and(this.page.locator(`[aria-posinset="${place + 1}"][aria-setsize="${labels.length}"]`));
        if ((await row.locator(".label-name").allInnerTexts()).join() !== label) {
          return false;
        }
      }
      return true;
    });
  }

  /** Waits until an extension has marked the line. Marks are in a layer of their own, and the line may still move. */
  async waitForMark(text: string, within: Locator): Promise<void> {
    await this.until(`the line with ${text} is marked`, async () => {
      const top = await this.line(text, within).evaluate((line) => line.style.top);
      const row = within.locator(`.view-overlays > div:is([style*="top:${top}"], [style*="top: ${top}"])`);
      return (await row.locator(MARK).count()) > 0;
    });
  }

  /** Waits until what an extension wrote before or after the line matches. Only a style sheet has that text. */
  async waitForBeside(text: string, side: "before" | "after", expected: RegExp): Promise<void> {
    await this.until(`${side} the line with ${text} stands ${expected}`, async () => {
      const contents = await this.line(text)
        .locator("span")
        .evaluateAll((spans, pseudo) => spans.map((span) => getComputedStyle(span, pseudo).content), `::${side}`);
      const written = contents.filter((content) => content.startsWith('"')).map((content) => content.slice(1, -1));
      return expected.test(written.join("").replace(/\s/g, " "));
    });
  }

  async waitForNoMarks(): Promise<void> {
    await this.page.locator(`.view-overlays ${MARK}`).first().waitFor({ state: "detached" });
  }

  /** Waits until the line is within the editor's frame, which one just outside it is in the page too. */
  async waitInView(text: string, within: Locator): Promise<void> {
    await this.until(`the line with ${text} is in view`, async () => {
      const frame = await within.locator(".monaco-editor").first().boundingBox();
      const line = await this.line(text, within).boundingBox();
      return !!frame && !!line && line.y >= frame.y && line.y + line.height <= frame.y + frame.height;
    });
  }

  private async until(state: string, holds: () => Promise<boolean>, patienceMs = PATIENCE_MS): Promise<void> {
    const deadline = Date.now() + patienceMs;
    while (!(await holds())) {
      assert.ok(Date.now() < deadline, `waited in vain until ${state}`);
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
