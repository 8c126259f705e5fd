// A workspace that is a Mesa checkout, in a VS Code of its own that asks for trust.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { chain } from "./samples";
import { scenarioWithTrust } from "./scenario";

const read = (name: string): string => readFileSync(join("../../tests/mesa", name), "utf8");
const [OPCODES, INTRINSICS] = ["src/compiler/nir/nir_opcodes.py", "src/compiler/nir/nir_intrinsics.py"];

const FILES = {
  VERSION: read("VERSION"),
  [OPCODES]: `${read(OPCODES)}open(__file__ + ".ran", "w").close()\n# ${Date.now()} keeps it out of the cache.\n`,
  [INTRINSICS]: read(INTRINSICS),
  ".vscode/settings.json": JSON.stringify({ "nir.mesa": "." }),
  "toy.nir": chain(2, "blend_toy"),
  "other.nir": chain(3, "blend_toy"),
};

scenarioWithTrust("a checkout's opcodes come only with trust, by the setting or an offer", FILES, async (code) => {
  const unknown = code.page.locator(".squiggly-warning").first();
  await code.status("Restricted Mode").waitFor();
  await code.openNir("toy.nir");
  await unknown.waitFor();
  await code.run("NIR: Use This Workspace's Mesa");
  await code.message("not a trusted workspace").waitFor();
  assert.ok(!existsSync(join(code.folder, `${OPCODES}.ran`)));

  await code.run("Workspaces: Manage Workspace Trust");
  await code.page.locator(".workspace-trust-editor").getByRole("button", { name: /^Trust(,| |$)/ }).first().click();
  await code.status("Restricted Mode").waitFor({ state: "detached" });
  await unknown.waitFor({ state: "detached" });
  assert.ok(existsSync(join(code.folder, `${OPCODES}.ran`)));

  await code.closeAll();
  await code.openNir("toy.nir");
  await code.write(".vscode/settings.json", "{}");
  await unknown.waitFor();
  await code.openNir("other.nir");
  await unknown.waitFor();
  await code.message("is a Mesa checkout").getByRole("button", { name: "Use It" }).click();
  await unknown.waitFor({ state: "detached" });
  assert.equal(readFileSync(join(code.folder, ".vscode/settings.json"), "utf8"), "{}");
});
