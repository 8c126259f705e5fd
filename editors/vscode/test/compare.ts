// Comparing two runs, while their files are written again and edited.
import { chain, logOf } from "./samples";
import { scenario } from "./scenario";
import type { Workbench } from "./workbench";

/** With no hash, it pairs only with the shader in a file of the same name. */
function shader(length: number): string {
  return chain(length).replace(/source_sha1.*\n/, "");
}

function run(folder: string, lengths: Record<string, number>): Record<string, string> {
  return Object.fromEntries(Object.entries(lengths).map(([name, length]) => [`${folder}/${name}`, shader(length)]));
}

const MARKUP = "[x](command:y) $(bug) <b>.log";
const FOLDERS = {
  ...run("a-run", { "bad.log": 10, "deep/worst.log": 10, [MARKUP]: 10, "same.log": 10, "gone.log": 3 }),
  ...run("b-run", { "bad.log": 12, "deep/worst.log": 20, [MARKUP]: 5, "same.log": 10 }),
};

async function waitForOrder(code: Workbench, names: string[]): Promise<void> {
  for (const [place, name] of names.entries()) {
    await code.comparison().locator(`[data-index="${place}"]`, { hasText: name }).waitFor();
  }
}

async function close(code: Workbench): Promise<void> {
  await code.run("NIR: Close the Comparison");
  await code.comparison().getByText("A is ").waitFor({ state: "hidden" });
}

scenario("two folders are compared from the Explorer, and again on a write", FOLDERS, async (code) => {
  await code.chooseFor(["a-run", "b-run"], "Compare Two Runs");
  await waitForOrder(code, ["Hurt", "deep/worst.log", "bad.log", "Helped", MARKUP, "Only in A", "Totals"]);
  await code.compared("worst.log").click();
  const diff = code.tab("worst.log");
  await code.line("NIR instructions: 24").waitFor();
  await code.photograph("compare");
  await code.write("b-run/deep/worst.log", shader(1));
  await waitForOrder(code, ["Hurt", "bad.log", "Helped", "deep/worst.log"]);
  await code.waitForStale(diff);

  await code.run("NIR: Swap the Compared Runs");
  await waitForOrder(code, ["Hurt", "deep/worst.log", MARKUP, "Helped", "bad.log", "Only in B"]);
  await code.compared("NIR ALU").click();
  await code.comparison().getByText("judged by NIR ALU. 4 pairs").waitFor();
  await code.compared("Only in B").click();
  await code.compared("gone.log").click();
  await code.lens(/graph/i).waitFor();
  await code.line("workgroup_size").click();
  await code.page.keyboard.type(" ");
  const unsaved = code.comparison().getByText("The unsaved edits of a-run/gone.log are left out.");
  await unsaved.waitFor();
  await code.run("File: Revert File");
  await unsaved.waitFor({ state: "hidden" });
  await close(code);
});

const LOGS = {
  "first.log": logOf({ nir_start: 9, nir_shrink: 5, nir_last: 4 }),
  "second.log": logOf({ nir_start: 9, nir_shrink: 7, nir_last: 6 }),
};

scenario("two logs are compared at the pass where they part", LOGS, async (code) => {
  await code.run("NIR: Compare Two Runs");
  await code.pick("Two Files");
  await code.chooseFile("A: the run", "first.log");
  await code.chooseFile("B: the run", "second.log");
  await code.compared("they part at nir_shrink").click();
  await code.tab("they part at nir_shrink").waitFor();
  await code.line("NIR instructions: 11").waitFor();
  await code.photograph("compare-logs");
  await code.remove("second.log");
  await code.comparison().getByText("Cannot compare: cannot read").waitFor();
  await close(code);
});
