// The bars of register pressure and the live values, while the shader is edited.
import { SUM, chain, placeOf } from "./samples";
import { scenario } from "./scenario";

scenario("the bars of pressure follow edits, and are blank on an error", { "bars.nir": SUM }, async (code) => {
  await code.openNir("bars.nir");
  await code.run("NIR: Toggle Register Pressure");
  await code.waitForBeside("= mov", "before", /^▍ +1v +0s$/);
  await code.goTo(...placeOf("%15 = ishl"));
  await code.act("Source Action", "Highlight the values that are live here");
  await code.waitForBeside("%15 = ishl", "after", /1 vector, until line 40/);
  await code.status("Peak: ").click();
  await code.waitForMark("%1 = mov", code.group(0));
  await code.photograph("pressure");

  await code.goTo(...placeOf("mov %0.x"));
  await code.page.keyboard.press("End");
  await code.page.keyboard.insertText("\n32 %20 = mov %0.q");
  await code.waitForNoMarks();
  await code.status("Pressure not known").waitFor();
  await code.waitForBeside("%1 = mov", "before", /^ $/);
  await code.page.keyboard.press("Backspace");
  await code.page.keyboard.insertText("y");
  await code.waitForBeside("%1 = mov", "before", /2v +0s/);
  await code.run("NIR: Toggle Register Pressure");
  await code.waitForBeside("%1 = mov", "before", /^$/);
  await code.status("Peak").waitFor({ state: "hidden" });
});

const TWO = `${chain(2, "ixor")}\n${chain(400)}`;

scenario("the bars of pressure follow the cursor and the scrolling", { "two.log": TWO }, async (code) => {
  await code.openNir("two.log");
  await code.act("Source Action", "Show the register pressure");
  await code.waitForBeside("ixor", "before", /2v/);
  await code.goTo(...placeOf("%9 =", TWO));
  await code.waitForBeside("%9 =", "before", /2v/);
  await code.waitForBeside("ixor", "before", /^$/);
  await code.page.keyboard.press("Control+End");
  await code.waitForBeside("@store_ssbo (%402", "before", /0v/);
});
