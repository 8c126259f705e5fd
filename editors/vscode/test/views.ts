// Previews and graphs, while their source is broken, closed and written again.
import assert from "node:assert/strict";

import { SUM, chain, placeOf } from "./samples";
import { scenario } from "./scenario";

const REDUMPED = `some chatter\nmore of it\n${SUM.replace("iadd %7", "ixor %7")}`;

scenario(
  "a preview and a graph follow a source that is closed, dumped and reopened",
  { "dump.nir": SUM },
  async (code) => {
    const listing = code.listing();
    await code.openNir("dump.nir");
    await code.press(/AMD code/, code.line("instructions:", listing));
    await code.press(/graph/i, code.tab("Graph of"));
    await code.block("iadd %7").waitFor();
    await code.tab(/^dump\.nir$/).click({ button: "middle" });
    await code.tab(/^dump\.nir$/).waitFor({ state: "detached" });
    await code.write("dump.nir", REDUMPED);
    await code.block("ixor %7").click();
    await code.status(`Ln ${placeOf("block b4", REDUMPED)[0]},`).waitFor();

    await code.run("View: Move Editor into Right Group");
    await code.tab("· amd").click();
    await code.line("xor", listing).click();
    await code.waitForMark("ixor", code.group(1));
    await code.photograph("redumped");
  },
);

const LONG = chain(200).replace("%191 = iadd", "%191 = ixor");

scenario(
  "an error is in view in a long listing, which is stale and has no links",
  { "long.nir": LONG },
  async (code) => {
    const [source, listing] = [code.group(0), code.group(1)];
    const [line, column] = placeOf("ixor", LONG);
    await code.openNir("long.nir");
    await code.run("NIR: Preview AMD Code");
    await code.line("instructions:", listing).waitFor();
    await code.goTo(line, column);
    await code.waitForMark("xor", listing);
    await code.page.keyboard.press("Control+Delete");
    await code.page.keyboard.type("ineg");
    await code.waitInView(`; error on line ${line}: the shader has 1 error`, listing);
    await code.waitForStale(code.tab("· amd"));
    await code.waitForNoMarks();
    await code.photograph("refused");

    await code.run("File: Revert File");
    await code.waitForStale(code.tab("· amd"), false);
    await code.goTo(line - 3, 1);
    await code.page.keyboard.press("Control+Shift+K");
    await code.waitInView("1 error to mend", listing);
    await code.goTo(line, 1);
    await code.waitForNoMarks();
    await code.line("xor", listing).click();
    await code.waitForNoMarks();

    await code.line("ixor", source).click();
    await code.page.keyboard.press("Control+z");
    await code.goTo(line, 1);
    await code.waitForMark("xor", listing);
  },
);

const WITH_CODE = `${chain(2, "ixor")}\ndisasm:\nBB0:\n  s_endpgm ; bf810000\n\nNIR of the next:\n${chain(2, "ior")}`;

scenario(
  "the disassembly below a shader is that shader's, and each has one graph",
  { "driver.log": WITH_CODE },
  async (code) => {
    await code.openNir("driver.log");
    await code.goTo(...placeOf("= ior", WITH_CODE));
    await code.run("NIR: Preview AMD Code");
    await code.line("v_or", code.listing()).waitFor();
    await code.goTo(...placeOf("s_endpgm", WITH_CODE));
    await code.line("xor", code.listing()).waitFor();
    await code.run("NIR: Show Control-Flow Graph");
    await code.block("ixor").waitFor();
    await code.goTo(...placeOf("= ior", WITH_CODE));
    await code.run("NIR: Show Control-Flow Graph");
    await code.tab(/Graph of .*shader 2/).waitFor();
    await code.goTo(1, 1);
    await code.run("NIR: Show Control-Flow Graph");
    await code.page.locator(".tab.active", { hasText: "Graph of shader 1" }).waitFor();
    assert.equal(await code.page.locator(".tab", { hasText: "Graph of" }).count(), 2);
  },
);

scenario("a reload restores the preview, and the graph with its zoom", { "kept.nir": SUM }, async (code) => {
  const zoom = code.graph().getByTitle("Actual size");
  const width = async (): Promise<number> => (await code.block("imul").boundingBox())?.width ?? 0;
  await code.openNir("kept.nir");
  await code.run("NIR: Preview AMD Code");
  await code.line("instructions:", code.listing()).waitFor();
  await code.run("NIR: Show Control-Flow Graph");
  await zoom.click();
  await zoom.getByText("100%").waitFor();
  const actual = await width();
  await code.graph().getByLabel("Zoom out").click();
  await zoom.getByText("80%").waitFor();
  assert.ok((await width()) < 0.9 * actual);

  await code.reload();
  await zoom.getByText("80%").waitFor();
  await code.write("kept.nir", REDUMPED);
  await code.block("ixor %7").waitFor();
  await code.photograph("reloaded");
  await code.tab("· amd").click();
  await code.line("xor", code.listing()).waitFor();
  await code.remove("kept.nir");
  await code.line("kept.nir does not exist any more", code.listing()).waitFor();
  await code.tab("Graph of").click();
  await code.graph().getByText("Out of date: kept.nir does not exist any more").waitFor();
  await code.photograph("graph-deleted");
});
