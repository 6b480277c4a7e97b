import assert from "node:assert/strict";
import { kernel } from "./support/kernels.mjs";
import { clickLine, pageTest, paste } from "./support/suite.mjs";

const entry = (name) => kernel(name, "").replace(/^.*?(?=\.visible)/s, "");
const MODULE = kernel("_Z3addPf", "") + entry("_Z3addPi") + entry("__raygen__draw_solid_color");
const button = (page) => page.locator(".symbol-button .symbol-name");

async function pick(page, name) {
  await button(page).click();
  await page.getByRole("option", { name }).click();
  await button(page).getByText(name).waitFor();
}

pageTest("overloads and targets are told apart, and the cursor goes with the choice", async (page) => {
  await paste(page, MODULE + kernel("_Z3addPf", "").replace("sm_80", "sm_90"));
  await clickLine(page, "mov.u32");
  await pick(page, "add(int*)");
  await page.locator(".pane-code .cm-content").press("ArrowDown");
  await page.locator(".cm-selected-line", { hasText: "{" }).waitFor();
  assert.equal(await button(page).innerText(), "add(int*)");
  await pick(page, "sm_90 · add(float*)");

  await page.getByRole("button", { name: "Compare…" }).click();
  await page.getByRole("option", { name: "sm_80 · add(float*)" }).first().waitFor({ state: "attached" });
});

pageTest("a phone shows a kernel's name", { viewport: { width: 375, height: 700 } }, async (page) => {
  await paste(page, MODULE);
  await pick(page, "__raygen__draw_solid_color");
  assert.ok(await button(page).evaluate((it) => it.scrollWidth <= it.clientWidth));
});
