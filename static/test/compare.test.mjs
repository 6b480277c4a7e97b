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

const linked = (name, table, answer) => `.version 8.0
.target sm_80
.address_size 64
.const .u32 table[2] = {1, ${table}};
.global .u32 idle = ${table};
.func helper() { .reg .b32 %r1; mov.u32 %r1, ${answer}; ret; }
.entry ${name}(.param .u32 n) { .reg .b32 %r1;
ld.const.u32 %r1, [table];
call helper;
ret; }
`;

pageTest("a kernel is paired across a change of type, and what it uses is compared", async (page) => {
  await paste(page, linked("_Z4bluri", 2, 41));
  await page.getByRole("button", { name: "Compare…" }).click();
  await page.getByText("Two versions side by side").waitFor();
  await sendPaste(page, linked("_Z4blurj", 3, 42).replace(".func", ".entry other() { ret; }\n$&"));
  await page.getByText("2 differences in this function, 1 elsewhere").waitFor();
  await page.locator(".compare-changed", { hasText: "{1, 3}" }).waitFor();
  await page.locator(".compare-changed", { hasText: /helper.*has changed/ }).waitFor();
  await page.getByRole("table", { name: "Other declarations" }).getByText("idle = 3").waitFor();
  await assertAccessible(page);
});
