// The pass list, its diffs and the searches, while logs are opened, closed and written again.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { EXAMPLE_LOG, SUM, huge, logOf, placeOf } from "./samples";
import { scenario } from "./scenario";
import type { Workbench } from "./workbench";

const FIRST_RUN = logOf({ nir_start: 9, nir_first: 8, nir_second: 6 });
const SECOND_RUN = logOf({ nir_start: 9, nir_other: 5, nir_later: 4 });

scenario(
  "a search is of the log in front, not of one that was closed",
  { "failed.log": `NIR validation failed after nir_opt_bad\n1 errors:\n${SUM.replace("32    %11", "16    %11")}` },
  async (code) => {
    await code.openNir("passes.log");
    await code.showPasses("passes.log");
    await code.row("nir_opt_cse").waitFor();
    await code.closeAll();
    await code.openNir("failed.log");
    await code.run("NIR: Go to the First Invalid Pass");
    await code.message("failed.log: First invalid after nir_opt_bad").waitFor();
    await code.passes("failed.log").getByText("%11 is 16-bit").waitFor();
    await code.photograph("invalid");
  },
);

/** Opens a diff of FIRST_RUN, and checks that the list and the diff follow when `dump` writes SECOND_RUN. */
async function dumpAgain(code: Workbench, name: string, dump: () => Promise<void>): Promise<void> {
  const old = code.tab(`nir_first (shader 2) of ${name}`);
  await code.row("nir_first").click();
  await old.dblclick();
  await dump();
  await code.row("nir_other").waitFor();
  assert.equal(await code.row("nir_first").count(), 0);
  await old.click();
  await code.waitForStale(old);
  await code.page.getByRole("button", { name: "Out of Date: Close" }).waitFor();
  await code.photograph(`old-${name}`);
  await code.row("nir_other").click();
  await code.tab(`nir_other (shader 2) of ${name}`).waitFor();
  await code.page.getByRole("button", { name: "Out of Date: Close" }).waitFor({ state: "hidden" });
}

scenario("an open log that is written again has a new list, and old diffs", { "open.log": FIRST_RUN }, async (code) => {
  await code.openNir("open.log", { clickCount: 2 });
  await code.showPasses("open.log");
  await dumpAgain(code, "open.log", () => code.write("open.log", SECOND_RUN));
});

scenario("a log whose tab the diff took is followed", { "closed.log": FIRST_RUN }, async (code) => {
  await code.openNir("closed.log");
  await code.showPasses("closed.log");
  await dumpAgain(code, "closed.log", async () => {
    await code.tab(/^closed\.log/).waitFor({ state: "detached" });
    await code.write("closed.log", SECOND_RUN);
  });
});

scenario("a log outside the folder is followed", { "../outside.log": FIRST_RUN }, async (code) => {
  await code.page.keyboard.press("F1");
  await code.pick(join(code.folder, "../outside.log"), "outside.log");
  await code.lens(/graph/i).waitFor();
  await code.showPasses("outside.log");
  await dumpAgain(code, "outside.log", async () => {
    await code.remove("../outside.log");
    await code.write("../outside.log", SECOND_RUN);
  });
});

scenario("a log that is reopened is followed", { "reopened.log": FIRST_RUN }, async (code) => {
  await code.openNir("reopened.log");
  await code.showPasses("reopened.log");
  await dumpAgain(code, "reopened.log", async () => {
    await code.write("reopened.log", SECOND_RUN);
    await code.openNir("reopened.log");
    await code.showPasses("reopened.log");
  });
});

scenario("a huge log is followed, and its shaders open singly", { "huge.log": huge(FIRST_RUN) }, async (code) => {
  await (await code.file("huge.log")).click();
  await code.passes("huge.log").waitFor();
  await dumpAgain(code, "huge.log", () => code.write("huge.log", huge(SECOND_RUN)));
  await code.row("nir_later").hover();
  await code.row("nir_later").getByRole("button", { name: "Go to the Shader" }).click();
  await code.tab("nir_later (shader 3) of huge.log.nir").waitFor();
  await code.lens(/graph/i).waitFor();
  await code.run("NIR: What Did This Pass Change?");
  await code.tab(/nir_later \(shader 3\) of huge\.log$/).waitFor();
});

scenario(
  "a listed log is cut off, grows, is emptied and is deleted",
  { "growing.log": FIRST_RUN.slice(0, FIRST_RUN.lastIndexOf("    32 %4")) },
  async (code) => {
    await code.openNir("growing.log", { clickCount: 2 });
    await code.showPasses("growing.log");
    assert.match(await code.row("nir_second").innerText(), /^nir_second\s*cut off$/);
    await code.run("NIR: Sort Passes by Change");
    await code.waitForRows(["−1 nir_first", "nir_start", "nir_second"]);
    await code.photograph("cut-off");
    await code.row("nir_first").click();
    await code.tab("nir_first (shader 2)").waitFor();

    await code.append("growing.log", FIRST_RUN.slice(FIRST_RUN.lastIndexOf("    32 %4")) + logOf({ nir_unroll: 40 }));
    await code.waitForRows(["+34 nir_unroll", "−2 nir_second", "−1 nir_first", "nir_start"]);
    await code.passes().getByText("largest first").waitFor();
    await code.waitForStale(code.tab("nir_first"), false);
    await code.run("NIR: Sort Passes by Change");
    await code.waitForRows(["nir_start", "−1 nir_first", "−2 nir_second", "+34 nir_unroll"]);
    await code.passes().getByText("in the order of the log").waitFor();

    await code.write("growing.log", "");
    await code.passes().getByText("growing.log is empty").waitFor();
    await code.waitForStale(code.tab("nir_first"));
    await code.remove("growing.log");
    await code.passes().getByText("growing.log does not exist any more").waitFor();
    await code.photograph("deleted");
  },
);

scenario(
  "a slow log does not take the list from the small one in front",
  { "small.log": FIRST_RUN, "slow.log": logOf({ nir_a: 400, nir_b: 399 }).repeat(150) + SUM.replace("%10, ", "%99, ") },
  async (code) => {
    await code.openNir("small.log", { clickCount: 2 });
    await code.open("slow.log", { clickCount: 2 });
    await code.showPasses("slow.log");
    await code.tab("small.log").click();
    // The error at its very end tells that the server is through with the slow one.
    await code.page.locator('.statusbar-item [aria-label*="Errors: 1"]').waitFor();
    await code.append("small.log", logOf({ nir_third: 3 }));
    await code.passes("small.log").getByRole("treeitem", { name: "nir_third" }).click();
    await code.tab("nir_third (shader 4) of small.log").waitFor();
  },
);

scenario(
  "a search of a huge log lists the pairs that it skipped, and counts lines as the shader that opens",
  { "unopened.log": huge(EXAMPLE_LOG.replace("imul %10", "imul %99")) },
  async (code) => {
    await (await code.file("unopened.log")).click({ button: "right" });
    await code.page.getByRole("menuitem", { name: "List the Passes of a Log" }).hover();
    await code.page.keyboard.press("Enter");
    await code.row("nir_my_new_pass").waitFor();
    await code.passes("unopened.log").getByRole("button", { name: "Changed Behaviour" }).click();
    await code.message("unopened.log: nir_my_new_pass (shader 4) changed behaviour; 1 skipped.").waitFor();
    await code.row("Skipped 1").first().waitFor();
    assert.equal(await code.row("nir_copy_prop: shader 2, skipped: shader 1 has errors").count(), 2);
    const [, line] =
      /line (\d+) of shader 4/.exec(String(await code.row("changed behaviour").first().getAttribute("aria-label"))) ??
      [];
    await code.tab("nir_my_new_pass (shader 4) of unopened.log.nir").waitFor();
    const shader = EXAMPLE_LOG.slice(EXAMPLE_LOG.indexOf("shader:", EXAMPLE_LOG.indexOf("nir_my_new_pass")));
    assert.equal(Number(line), placeOf("@store_ssbo", shader)[0]);
    await code.status(`Ln ${placeOf("= uge", shader)[0]},`).waitFor();
    await code.photograph("search");
    await code.page.getByRole("button", { name: "Show the Diff" }).click();
    await code.line("ult", code.page.locator(".monaco-diff-editor .original")).waitFor();
  },
);

// PASS_LOG names an every-pass log to use in place of the example.
scenario(
  "a real log's largest change has a diff, and its last shader a preview",
  { "every-pass.log": process.env.PASS_LOG ? readFileSync(process.env.PASS_LOG, "utf8") : EXAMPLE_LOG },
  async (code) => {
    await code.openNir("every-pass.log");
    await code.run("NIR: List the Passes of a Log");
    await code.passes("every-pass.log").getByText("in the order of the log").waitFor();
    await code.run("NIR: Sort Passes by Change");
    await code.passes().getByText("largest first").waitFor();
    await code
      .passes()
      .locator('[aria-level="2"][aria-posinset="1"]', { hasText: /[−+]\d/ })
      .first()
      .click();
    await code.page.locator(".monaco-diff-editor :is(.line-delete, .line-insert)").first().waitFor();
    await code.photograph("log");
    await code.run("NIR: Sort Passes by Change");

    await code.open("every-pass.log");
    await code.page.keyboard.press("Control+End");
    await code.page.locator(".sticky-line-content", { hasText: /^nir_\w+$/ }).waitFor();
    await code.run("NIR: Preview AMD Code");
    await code.line("instructions:", code.group(1)).waitFor();
    await code.photograph("log-preview");
  },
);
