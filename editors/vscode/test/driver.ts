// The driver's code in a log is shown, linked and verified.
import { DRIVER_LOG, placeOf } from "./samples";
import { scenario } from "./scenario";

scenario("the driver's code is linked to the NIR", { "driver.log": DRIVER_LOG }, async (code) => {
  await code.openNir("driver.log");
  await code.press(/Driver's code/, code.line("The driver's code", code.listing()));
  await code.goTo(...placeOf("frcp", DRIVER_LOG));
  await code.waitForMark("v_rcp_f32", code.group(1));
  await code.photograph("driver");
});

const WRONG = DRIVER_LOG.replace("= frcp", "= fsqrt");

scenario(
  "verifying goes to the machine instruction that differs from the NIR",
  { "wrong.log": WRONG },
  async (code) => {
    await code.openNir("wrong.log");
    await code.press(/Verify/, code.status(`Ln ${placeOf("v_rcp_f32_e32", WRONG)[0]},`));
    await code.waitForWholeMessage("`v_rcp_f32_e32");
    await code.photograph("verified");
    await code.message("`v_rcp_f32_e32").getByRole("button", { name: "Go to the NIR" }).click();
    await code.status(`Ln ${placeOf("= fsqrt", WRONG)[0]},`).waitFor();
  },
);
