// Drives the packed extension as a user would. PASS_LOG names an every-pass log to use in place of the example.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { Workbench } from "./workbench";

let code: Workbench;

before(async () => {
  code = await Workbench.start();
  copyFileSync(process.env.PASS_LOG ?? join(code.folder, "passes.log"), join(code.folder, "every-pass.log"));
  const log = readFileSync(join(code.folder, "passes.log"), "utf8");
  writeFileSync(join(code.folder, "huge.log"), log + "other output\n".repeat(4_500_000));
  writeFileSync(join(code.folder, "notes.md"), "```nir\n32 %1 = fadd %0, %0\n```\n");
});

after(() => code.stop());

function scenario(name: string, steps: () => Promise<void>): void {
  void test(name, async () => {
    try {
      await steps();
    } catch (error) {
      await code.photograph(`failed ${name}`);
      throw error;
    }
  });
}

/** The line and column, from 1, of the first `text` in sum.nir. */
function placeOf(text: string): [number, number] {
  const lines = readFileSync(join(code.folder, "sum.nir"), "utf8").split("\n");
  const index = lines.findIndex((line) => line.includes(text));
  return [index + 1, (lines[index]?.indexOf(text) ?? 0) + 1];
}

scenario("a mistake gets a diagnostic as it is typed, and a use a hover", async () => {
  await code.open("sum.nir");
  await code.goTo(...placeOf("10, %10"));
  await code.page.keyboard.type("9");
  await code.page.locator(".squiggly-error").waitFor();
  await code.page.keyboard.press("Escape");
  await code.run("Show or Focus Hover");
  await code.page.locator(".monaco-hover", { hasText: "%910 is not defined" }).first().waitFor();
  await code.run("File: Revert File");
  await code.page.locator(".squiggly-error").waitFor({ state: "detached" });
  await code.goTo(...placeOf("%10, %10"));
  await code.run("Show or Focus Hover");
  await code.page.locator(".monaco-hover", { hasText: "loop depth 1" }).first().waitFor();
  await code.photograph("hover");
});

scenario("a pass shows its diff, and then applies", async () => {
  await code.open("sum.nir");
  await code.line("= mov").waitFor();
  await code.run("NIR: Try a Pass");
  await code.page.getByPlaceholder("A pass, to see").waitFor();
  await code.photograph("picker");
  await code.pick("copy_prop");
  await code.page.locator(".monaco-diff-editor .line-delete").first().waitFor();
  await code.photograph("pass");
  await code.page.getByRole("button", { name: "Apply This Pass" }).click();
  await code.page.locator(".tab.active.dirty", { hasText: "sum.nir" }).waitFor();
  await code.line("ult %0.x").waitFor();
  assert.equal(await code.line("= mov").count(), 0);
  await code.run("File: Revert File");
  await code.run("Notifications: Clear All Notifications");
});

for (const [name, store] of [
  ["AMD", "buffer_store_dword"],
  ["AGX", "store"],
] as const) {
  scenario(`the ${name} preview follows an edit, and links the cursor both ways`, async () => {
    await code.open("sum.nir");
    await code.run(`NIR: Preview ${name} Code`);
    await code.line("instructions:", code.group(1)).waitFor();
    assert.equal(await code.line("xor", code.group(1)).count(), 0);
    await code.goTo(...placeOf("iadd %7"));
    await code.page.keyboard.press("Control+Delete");
    await code.page.keyboard.type("ixor");
    await code.page.keyboard.press("Escape");
    await code.line("xor", code.group(1)).waitFor();

    const isMarked = async (group: number, text: string): Promise<void> => {
      const top = await code
        .line(text, code.group(group))
        .evaluate((line: { style: { top: string } }) => line.style.top);
      await code
        .group(group)
        .locator(`.view-overlays > div[style*="top:${top}"] [class*=TextEditorDecorationType]`)
        .first()
        .waitFor({ state: "attached" });
    };
    await isMarked(1, "xor");
    await code.photograph(`preview-${name}`);
    await code.line(store, code.group(1)).click();
    await isMarked(0, "@store_ssbo");
    await code.line("impl main").click();
    await code.run("File: Revert File");
  });
}

scenario("a lens opens the graph, and a block of it goes to its line", async () => {
  await code.open("sum.nir");
  await code.page.locator(".codelens-decoration a", { hasText: /graph/i }).first().click();
  const drawing = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await drawing.locator(".edge.back").waitFor({ state: "attached" });
  assert.equal(await drawing.locator(".block.divergent").count(), 1);
  await code.photograph("graph");
  await drawing.locator(".block", { hasText: /^b4/ }).click();
  await code.page.locator(".statusbar-item", { hasText: `Ln ${placeOf("block b4")[0]},` }).waitFor();
});

scenario("a log's tree finds the pass that removed most, and shows what it did", async () => {
  await code.open("every-pass.log");
  await code.run("NIR: List the Passes of a Log");
  await code.run("NIR: Sort Passes by Change");
  await code.page.locator('.monaco-list-row[aria-level="2"][aria-posinset="1"]', { hasText: "−" }).first().click();
  await code.page.locator(".monaco-diff-editor .line-delete").first().waitFor();
  await code.photograph("log");

  await code.open("every-pass.log");
  await code.page.locator(".view-line").first().waitFor();
  await code.page.keyboard.press("Control+End");
  await code.run("NIR: Preview AMD Code");
  await code.line("instructions:", code.group(1)).waitFor();
  await code.photograph("log-preview");
});

scenario("a log too large for VS Code is read from disk, a shader at a time", async () => {
  await code.run("View: Close All Editor Groups");
  await code.run("NIR: List the Passes of a Log");
  await code.page.locator(".quick-input-widget", { hasText: "A log with NIR" }).waitFor();
  await code.page.locator(".quick-input-list .monaco-list-row", { hasText: "huge.log" }).click();
  await code.page.locator(".pane-header", { hasText: "huge.log" }).waitFor();
  await code.run("NIR: Find the First Pass That Changed Behaviour");
  await code.page.locator(".tab.active", { hasText: ".nir" }).waitFor();
  await code.line("impl main").waitFor();
  await code.photograph("huge");
});

scenario("a Markdown fence is highlighted", async () => {
  await code.open("notes.md");
  await code
    .line("fadd")
    .locator("span > span", { hasText: /^fadd$/ })
    .waitFor();
});
