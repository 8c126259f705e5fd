// Each feature at work on a file that stays as it is.
import assert from "node:assert/strict";

import { placeOf } from "./samples";
import { scenario } from "./scenario";

scenario("a mistake gets a diagnostic as it is typed, and a use a hover", {}, async (code) => {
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

scenario("a pass shows its diff, and a double click applies it once", {}, async (code) => {
  await code.openNir("sum.nir");
  await code.line("= mov").waitFor();
  await code.run("NIR: Try a Pass");
  await code.page.getByPlaceholder("A pass, to see").waitFor();
  await code.photograph("picker");
  await code.pick("copy_prop");
  await code.page.locator(".monaco-diff-editor .line-delete").first().waitFor();
  await code.page.locator(".tab.active", { hasText: "copy_prop: 1 fewer instruction" }).waitFor();
  await code.photograph("pass");
  await code.tab(/^sum\.nir$/).click({ button: "middle" });
  await code.tab(/^sum\.nir$/).waitFor({ state: "detached" });
  await code.page.getByRole("button", { name: "Apply This Pass" }).dblclick();
  await code.page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });
  await code.page.locator(".tab.active.dirty", { hasText: "sum.nir" }).waitFor();
  await code.line("ult %0.x").waitFor();
  assert.equal(await code.line("= mov").count(), 0);
  assert.equal(await code.page.locator(".notifications-toasts .codicon-error").count(), 0);
  await code.photograph("applied");
});

for (const [name, store] of [
  ["AMD", "buffer_store_dword"],
  ["AGX", "device_store"],
] as const) {
  scenario(`the ${name} preview follows an edit, and links the cursor both ways`, {}, async (code) => {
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

scenario("a lens opens the graph, and a block of it goes to its line", {}, async (code) => {
  await code.openNir("sum.nir");
  await code.press(/graph/i, code.tab("Graph of"));
  const drawing = code.graph();
  await drawing.locator(".edge.back").waitFor({ state: "attached" });
  await drawing.locator(".block", { hasText: /^b4/ }).click();
  await code.status(`Ln ${placeOf("block b4")[0]},`).waitFor();
  assert.equal(await drawing.locator(".block.divergent").count(), 1);
  await code.photograph("graph");
});

scenario("the passes of an open log are listed, and stay while a shader is previewed", {}, async (code) => {
  await code.openNir("passes.log");
  await code.showPasses("passes.log");
  await code.openNir("sum.nir");
  await code.run("View: Show NIR Passes");
  await code.press(/AMD code/, code.line("instructions:", code.group(1)));
  await code.goTo(...placeOf("@load_ssbo"));
  await code.waitForMark("buffer_load_dword", code.group(1));
  await code.passes("passes.log").getByRole("treeitem", { name: "nir_opt_cse" }).waitFor();
  await code.photograph("readme");
});

scenario("NIR that is pasted into an untitled tab is recognised", {}, async (code) => {
  await code.page.keyboard.press("Control+Alt+n");
  await code.page.locator('.monaco-editor.focused[data-uri^="untitled"]').waitFor();
  await code.paste(`${"Some words about the bug.\n".repeat(300)}\n32 %1 = fneg %0\n16 %2 = fabs %1\n`);
  await code.page.locator(".squiggly-error").first().waitFor();
});

scenario("a Markdown fence is highlighted", { "notes.md": "```nir\n32 %1 = fadd %0, %0\n```\n" }, async (code) => {
  await code.open("notes.md");
  await code
    .line("fadd")
    .locator("span > span", { hasText: /^fadd$/ })
    .waitFor();
  await code.photograph("markdown");
});
