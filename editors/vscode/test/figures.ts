// A preview's target, its gaps, and the figures that it is compared with.
import { readFileSync } from "node:fs";

import { DRIVER_LOG, chain, placeOf } from "./samples";
import { scenario } from "./scenario";

const RDNA3_LOG = readFileSync("../../tests/e2e/aco/gfx1100.log", "utf8");
const DRIVERS = "The driver's figures, from the dump";

scenario(
  "AMD code is for the dump's generation, unless another is picked",
  { "rdna3.log": RDNA3_LOG },
  async (code) => {
    await code.openNir("rdna3.log");
    await code.press(/AMD code/, code.line("gfx1100 code of", code.listing()));
    await code.status("gfx1100: ").waitFor();
    await code.photograph("generation");
    await code.run("NIR: Preview Code for a GPU");
    await code.pick("RDNA4", "gfx1201");
    await code.line("This NIR was lowered for gfx1100", code.listing()).waitFor();
    await code.status("gfx1201: ").waitFor();
    await code.status("gfx1100: ").waitFor({ state: "detached" });
  },
);

scenario(
  "the driver's figures give way to ours before and after an edit",
  { "figures.log": DRIVER_LOG },
  async (code) => {
    await code.openNir("figures.log");
    await code.press(/AMD code/, code.line(DRIVERS, code.listing()));
    await code.photograph("figures");
    await code.goTo(...placeOf("frcp", DRIVER_LOG));
    await code.page.keyboard.press("Control+d");
    await code.status("(4 selected)").waitFor();
    await code.page.keyboard.insertText("mov");
    await code.status("instructions (-").waitFor();
    await code.photograph("figures-edited");
    await code.run("File: Revert File");
    await code.status("instructions (driver: 57)").waitFor();
  },
);

const UNKNOWN = chain(2, "inew");

scenario("an unknown instruction leaves a gap that is linked to its line", { "gap.nir": UNKNOWN }, async (code) => {
  await code.openNir("gap.nir");
  await code.press(/AMD code/, code.line("INCOMPLETE gfx1030 code of gap.nir", code.listing()));
  await code.goTo(...placeOf("inew", UNKNOWN));
  await code.waitForMark(".gap `inew` is not supported", code.group(1));
  await code.photograph("gap");
});
