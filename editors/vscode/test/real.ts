// Mesa's own passes, with a build of the stand-in tree, and a shader as a unit test.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { scenario } from "./scenario";

const TOY = readFileSync("../../tests/mesa/toy.nir", "utf8");

scenario("Mesa's own pass is offered, and its wrong result is told", { "toy.nir": TOY }, async (code) => {
  for (const step of ["configure", "make"]) {
    execFileSync("sh", ["../../tests/mesa/build.sh", step, join(code.folder, "build")]);
  }
  const offer = code.page.locator(".quick-input-list .monaco-list-row", { hasText: "Mesa's own" }).first();
  await code.openNir("toy.nir");
  // The warning goes when the setting has reached the server.
  await code.page.locator(".squiggly-warning").first().waitFor();
  await code.write(".vscode/settings.json", JSON.stringify({ "nir.mesa": "build" }));
  try {
    await code.page.locator(".squiggly-warning").first().waitFor({ state: "detached" });
    await code.run("NIR: Try a Pass");
    await offer.waitFor();
    await code.photograph("mesa-picker");
    await code.pick("nir_toy_miscompile");
    await code.page.locator(".monaco-diff-editor .line-delete").first().waitFor();
    await code.waitForWholeMessage("changes what the shader does");
    await code.photograph("mesa-pass");
  } finally {
    await code.write(".vscode/settings.json", "{}");
  }
});

scenario("a shader is exported as a unit test", {}, async (code) => {
  await code.openNir("sum.nir");
  await code.act("Source Action", "Export as a unit test");
  await code.line("nir_test.h", code.group(1)).waitFor();
  await code.photograph("exported");
});
