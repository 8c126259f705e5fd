// Drives the packed extension as a user would. PASS_LOG names an every-pass log to use in place of the example.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { CodeServer } from "./code-server";
import type { Workbench } from "./workbench";

const EXAMPLE_LOG = "../../examples/passes.log";

let server: CodeServer;
before(async () => (server = await CodeServer.start()));
after(() => server.stop());

/** A busy machine can lose a key or a click, so a scenario has a second try, in a new window. */
function scenario(name: string, steps: (code: Workbench) => Promise<void>, files: Record<string, string> = {}): void {
  const attempt = (): Promise<void> => server.inCleanWindow(files, steps);
  void test(name, (context) =>
    attempt().catch((error: unknown) => {
      context.diagnostic(`The first try failed: ${String(error)}`);
      return attempt();
    }),
  );
}

/** The line and column, from 1, of the first `text` in sum.nir. */
function placeOf(text: string): [number, number] {
  const lines = readFileSync("../../examples/sum.nir", "utf8").split("\n");
  const index = lines.findIndex((line) => line.includes(text));
  return [index + 1, (lines[index]?.indexOf(text) ?? 0) + 1];
}

scenario("a mistake gets a diagnostic as it is typed, and a use a hover", async (code) => {
  await code.openNir("sum.nir");
  await code.goTo(...placeOf("10, %10"));
  await code.page.keyboard.type("9");
  await code.page.locator(".squiggly-error").waitFor();
  await code.run("Show or Focus Hover");
  await code.page.locator(".monaco-hover", { hasText: "%910 is not defined" }).first().waitFor();
  await code.photograph("diagnostic");
  await code.page.keyboard.press("Backspace");
  await code.page.locator(".squiggly-error").waitFor({ state: "detached" });
  await code.goTo(...placeOf("%10, %10"));
  await code.run("Show or Focus Hover");
  await code.page.locator(".monaco-hover", { hasText: "loop depth 1" }).first().waitFor();
  await code.photograph("hover");
});

scenario("a pass shows its diff, and then applies", async (code) => {
  await code.openNir("sum.nir");
  await code.line("= mov").waitFor();
  await code.run("NIR: Try a Pass");
  await code.page.getByPlaceholder("A pass, to see").waitFor();
  await code.photograph("picker");
  await code.pick("copy_prop");
  await code.page.locator(".monaco-diff-editor .line-delete").first().waitFor();
  await code.page.locator(".tab.active", { hasText: "copy_prop: 1 fewer instruction" }).waitFor();
  await code.photograph("pass");
  await code.page.getByRole("button", { name: "Apply This Pass" }).click();
  await code.page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });
  await code.page.locator(".tab.active.dirty", { hasText: "sum.nir" }).waitFor();
  await code.line("ult %0.x").waitFor();
  assert.equal(await code.line("= mov").count(), 0);
  await code.photograph("applied");
});

for (const [name, store] of [
  ["AMD", "buffer_store_dword"],
  ["AGX", "device_store"],
] as const) {
  scenario(`the ${name} preview follows an edit, and links the cursor both ways`, async (code) => {
    const [source, listing] = [code.group(0), code.group(1)];
    await code.openNir("sum.nir");
    await code.run(`NIR: Preview ${name} Code`);
    await code.line("instructions:", listing).waitFor();
    await code.line(store, listing).waitFor();
    assert.equal(await code.line("xor", listing).count(), 0);
    await code.goTo(...placeOf("iadd %7"));
    await code.page.keyboard.press("Control+Delete");
    await code.page.keyboard.type("ixor");
    await code.waitForMark("xor", listing);
    await code.line("; error", listing).waitFor({ state: "detached" });
    await code.photograph(`preview-${name}`);
    await code.line(store, listing).click();
    await code.waitForMark("@store_ssbo", source);
  });
}

scenario("a lens opens the graph, and a block of it goes to its line", async (code) => {
  await code.openNir("sum.nir");
  await code.lens(/graph/i).click();
  const drawing = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await drawing.locator(".edge.back").waitFor({ state: "attached" });
  await drawing.locator(".block", { hasText: /^b4/ }).click();
  await code.status(`Ln ${placeOf("block b4")[0]},`).waitFor();
  assert.equal(await drawing.locator(".block.divergent").count(), 1);
  await code.photograph("graph");
});

scenario("the passes of an open log are listed unasked, and stay while a shader is previewed", async (code) => {
  await code.openNir("passes.log");
  await code.passes("passes.log").waitFor();
  await code.openNir("sum.nir");
  await code.run("View: Show NIR Passes");
  await code.lens(/AMD code/).click();
  await code.line("instructions:", code.group(1)).waitFor();
  await code.goTo(...placeOf("@load_ssbo"));
  await code.waitForMark("buffer_load_dword", code.group(1));
  await code.passes("passes.log").getByRole("treeitem", { name: "nir_opt_cse" }).waitFor();
  await code.photograph("readme");
});

scenario(
  "a log's tree finds the pass that removed most, and shows what it did",
  async (code) => {
    const passes = code.passes("every-pass.log");
    await code.openNir("every-pass.log");
    await code.run("NIR: List the Passes of a Log");
    await passes.locator(".monaco-list:focus").waitFor();
    await code.run("NIR: Sort Passes by Change");
    await passes.locator('[aria-level="2"][aria-posinset="1"]', { hasText: "−" }).first().click();
    await code.page.locator(".monaco-diff-editor .line-delete").first().waitFor();
    await code.photograph("log");

    await code.open("every-pass.log");
    await code.page.keyboard.press("Control+End");
    await code.page.locator(".sticky-line-content", { hasText: /^nir_\w+$/ }).waitFor();
    await code.run("NIR: Preview AMD Code");
    await code.line("instructions:", code.group(1)).waitFor();
    await code.photograph("log-preview");
  },
  { "every-pass.log": readFileSync(process.env.PASS_LOG ?? EXAMPLE_LOG, "utf8") },
);

/** The example log, with all but its first shader beyond the 50 MB that VS Code gives an extension. */
const HUGE_LOG = readFileSync(EXAMPLE_LOG, "utf8").replace("nir_copy_prop", "other output\n".repeat(4_500_000) + "$&");

scenario(
  "a log too large for VS Code is listed when it is opened, and its shaders open one at a time",
  async (code) => {
    await (await code.file("huge.log")).dblclick();
    const row = code.passes("huge.log").getByRole("treeitem", { name: "nir_opt_cse: shader 3," });
    await row.hover();
    await row.getByRole("button", { name: "Go to the Shader" }).click();
    await code.page.locator(".tab.active", { hasText: "3 nir_opt_cse.nir" }).waitFor();
    await code.lens(/graph/i).waitFor();
    await code.photograph("huge-shader");
    await code.run("NIR: What Did This Pass Change?");
    await code.page.locator(".tab.active", { hasText: "nir_opt_cse · shader 3" }).waitFor();
  },
  { "huge.log": HUGE_LOG },
);

scenario(
  "a log too large for VS Code is listed from its menu, and its miscompile found",
  async (code) => {
    await (await code.file("unopened.log")).click({ button: "right" });
    await code.page.getByRole("menuitem", { name: "List the Passes of a Log" }).hover();
    await code.page.keyboard.press("Enter");
    await code.passes("unopened.log").locator(".monaco-list:focus").waitFor();
    await code.run("NIR: Find the First Pass That Changed Behaviour");
    await code.page.locator(".tab.active", { hasText: "nir_my_new_pass.nir" }).waitFor();
    await code.page.locator('.monaco-editor[data-uri^="nir-shader"] .view-line', { hasText: "impl main" }).waitFor();
    await code.photograph("huge");
    await code.page.getByRole("button", { name: "Show the Diff" }).click();
    await code.line("ult", code.page.locator(".monaco-diff-editor .original")).waitFor();
  },
  { "unopened.log": HUGE_LOG },
);

scenario(
  "a Markdown fence is highlighted",
  async (code) => {
    await code.open("notes.md");
    await code
      .line("fadd")
      .locator("span > span", { hasText: /^fadd$/ })
      .waitFor();
    await code.photograph("markdown");
  },
  { "notes.md": "```nir\n32 %1 = fadd %0, %0\n```\n" },
);
