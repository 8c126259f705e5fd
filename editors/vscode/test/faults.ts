// From a log to its fault, and the values and the slice of a shader.
import assert from "node:assert/strict";

import { LIGHTING_LOG, SUM, chain, huge, placeOf } from "./samples";
import { scenario } from "./scenario";
import type { Workbench } from "./workbench";

const FAULTY = "%22 = fabs %18";

async function waitForValues(code: Workbench): Promise<void> {
  const diff = code.page.locator(".monaco-diff-editor");
  await code.waitInView(`${FAULTY} // = `, diff.locator(".editor.modified"));
  await code.waitForMark(FAULTY, diff.locator(".editor.modified"));
  await code.line("= fmin", diff.locator(".editor.original")).filter({ hasText: "// = " }).waitFor();
}

async function waitForReduced(code: Workbench): Promise<void> {
  const pair = code.page.locator('.monaco-editor[data-uri^="untitled"]');
  await code.message("Reduced nir_opt_algebraic").waitFor();
  await code.line("= fmax", pair).waitFor();
  await code.page.keyboard.press("Control+End");
  await code.line("= fabs", pair).waitFor();
  assert.equal(await code.line("= fsqrt", pair).count(), 0);
}

scenario("a planted fault leads to its line, both shaders' values and a reduced pair", {}, async (code) => {
  await code.openNir("lighting.log");
  await code.showPasses("lighting.log");
  await code.passes().hover();
  await code.passes().getByRole("button", { name: "Changed Behaviour" }).click();
  await code.status(`Ln ${placeOf(FAULTY, LIGHTING_LOG)[0]},`).waitFor();
  await code.waitForMark(FAULTY, code.group(0));
  await code
    .hover("where fmin gave")
    .filter({ hasText: `+ 32 ${FAULTY}` })
    .waitFor();
  await code.photograph("fault");
  await code.message("changed behaviour").getByRole("button", { name: "Values" }).click();
  await waitForValues(code);
  await code.photograph("fault-values");
  await code.page.locator(".editor-actions").getByRole("button", { name: "Reduce This Pair" }).click();
  await waitForReduced(code);
  await code.photograph("fault-reduced");

  await code.row("Go to the First Wrong Value").click();
  await code.hover("where fmin gave").waitFor();
  await code.page.keyboard.type(" ");
  await code.waitForNoMarks();
  await code.row("Reduce This Pair").waitFor({ state: "detached" });
});

scenario("a fault in a huge log is looked into from the list", { "faulty.log": huge(LIGHTING_LOG) }, async (code) => {
  await (await code.file("faulty.log")).click();
  await code.passes("faulty.log").hover();
  await code.passes("faulty.log").getByRole("button", { name: "Changed Behaviour" }).click();
  await code.tab("nir_opt_algebraic (shader 3) of faulty.log.nir").waitFor();
  await code.waitForMark(FAULTY, code.group(0));
  await code.run("Notifications: Clear All Notifications");
  await code.row("Show Both Shaders' Values").click();
  await waitForValues(code);
  await code.row("Reduce This Pair").click();
  await waitForReduced(code);

  await code.write("faulty.log", huge(LIGHTING_LOG.replaceAll("fabs", "fneg")));
  await code.waitForStale(code.tab(/^Thread \d+: nir_opt_algebraic/));
});

const ORIGINAL = chain(3).replace("32 %2 = mov %1.x", "32 %2 = @load_subgroup_id");
const LOWERED = ORIGINAL.replace("@load_subgroup_id", "@load_scalar_arg_amd (base=1, arg_upper_bound_u32_amd=0)");

scenario(
  "a pair that rests on an assumption says which",
  { "lowered.log": `nir_start\n${ORIGINAL}\nac_nir_lower_intrinsics_to_args\n${LOWERED}` },
  async (code) => {
    await code.openNir("lowered.log");
    await code.run("NIR: Find the First Pass That Changed Behaviour");
    await code.row("Assumed 1").click();
    await code.row("assumed:").filter({ hasText: "@load_subgroup_id" }).waitFor();
    await code
      .row("assumed:")
      .filter({ hasText: /assumed$/ })
      .waitFor();
    await code.photograph("assumed");
  },
);

scenario("a trace shows the chosen thread and iteration, follows an edit, and stops", {}, async (code) => {
  const choose = async (item: string, number: string): Promise<void> => {
    await code.status(item).click();
    await code.page.locator(".quick-input-widget", { hasText: `Which ${item}` }).waitFor();
    await code.page.keyboard.type(`${number}\n`);
  };
  await code.openNir("sum.nir");
  await code.press(/Trace this shader/, code.status("thread"));
  await choose("thread", "5");
  await code.line("%4 (0x2) = 20").waitFor();
  await choose("iteration", "3");
  await code.line("iteration 3 of 7").waitFor();
  await code.line("%13 (0x1) = 3").waitFor();
  await code.goTo(...placeOf("%14 ="));
  await code.run("Show or Focus Hover");
  await code.hover("> iteration 3: 0x00000003").waitFor();
  await code.photograph("trace");

  await code.goTo(...placeOf("ult"));
  await code.page.keyboard.press("Control+Delete");
  await code.page.keyboard.type("ieq");
  await code.status("iteration 3 of 6").waitFor();
  await code.line("iteration 3 of 6").waitFor();
  await code.status("Stop tracing").click();
  await code.line("iteration 3").waitFor({ state: "detached" });
  await code.status("thread 5").waitFor({ state: "hidden" });
});

scenario(
  "a trace offers to turn inlay hints on, and they are not cut short",
  {
    "wide.nir": SUM.replace("    loop {", `    32x16 %20 = vec16 ${"%5, ".repeat(15)}%4\n$&`),
    // The ruler tells that VS Code has read them.
    ".vscode/settings.json": '{ "editor.inlayHints.enabled": "off", "editor.rulers": [70] }',
  },
  async (code) => {
    await code.openNir("wide.nir");
    await code.page.locator(".view-ruler").first().waitFor({ state: "attached" });
    await code.run("NIR: Trace This Shader");
    await code.page.getByRole("button", { name: "Turn Them On for NIR" }).click();
    await code.line(`= (${"3, ".repeat(15)}2)`).waitFor();
    await code.remove(".vscode/settings.json");
  },
);

scenario("a slice is highlighted until an edit or a request, and can be kept alone", {}, async (code) => {
  await code.openNir("sum.nir");
  await code.goTo(...placeOf("%15 ="));
  await code.run("NIR: Highlight What Feeds This Line");
  await code.waitForMark("@load_local_invocation_id", code.group(0));
  await code.status("4 instructions").waitFor();
  await code.photograph("slice");
  await code.page.keyboard.press("Escape");
  await code.waitForNoMarks();

  await code.act("Source Action", "Highlight what feeds this line");
  await code.waitForMark("= mov", code.group(0));
  await code.act("Refactor...", "Keep only what feeds this line");
  await code.line("imul").waitFor({ state: "detached" });
  await code.line("= ishl").waitFor();
  await code.waitForNoMarks();
  await code.status("Slice of line").waitFor({ state: "hidden" });
});
