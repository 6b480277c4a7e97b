import assert from "node:assert/strict";
import { SCALE } from "./support/kernels.mjs";
import { assertAccessible, pageTest, paste, sendPaste } from "./support/suite.mjs";

const RENUMBERED = SCALE.replaceAll("%r5", "%r0").replaceAll("DONE", "$L__BB0_9");

pageTest("two versions differ in what they do, not in their numbering", async (page) => {
  await paste(page, SCALE);
  await page.getByRole("button", { name: "Compare…" }).click();
  await page.getByText("Two versions side by side").waitFor();
  await sendPaste(page, RENUMBERED);
  await page.getByText("No differences").waitFor();

  await sendPaste(page, RENUMBERED.replace(", 64;", ", 4;").replace("  st.global", "  abs.f32 %f2, %f2;\n$&"));
  await page.locator(".compare-changed", { hasText: "%r0, 4;" }).waitFor();
  await page.locator(".compare-added", { hasText: "abs.f32" }).waitFor();
  assert.match(await page.locator(".compare-changes").innerText(), /instructions\s+14 → 15 \+1.*single precision\s+1 → 2/s);
  await assertAccessible(page);
  await page.getByRole("button", { name: "Swap the sides" }).click();
  await page.locator(".compare-removed", { hasText: "abs.f32" }).waitFor();
});

pageTest("the text that was open before is one click away", async (page) => {
  await paste(page, SCALE);
  await paste(page, SCALE.replace(", 64;", ", 4;"));
  await page.getByRole("button", { name: "Compare…" }).click();
  await page.getByRole("button", { name: "Use the text that was open before" }).click();
  await page.getByText("1 difference").waitFor();
});
