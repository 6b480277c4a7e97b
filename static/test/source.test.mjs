import assert from "node:assert/strict";
import { SCALE } from "./support/kernels.mjs";
import { assertAccessible, clickLine, hoverWord, pageTest, paste, sendPaste } from "./support/suite.mjs";

const SOURCE = `__global__ void scale(float* __restrict__ out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x; // <img src=x>
  if (i < n) out[16 * i] = __sinf(6.2831855f * n);
}
`;
const LOCATED = `${SCALE.replace("  mov.u32 %r2", "  .loc 1 2 3\n$&").replace("  setp", "  .loc 1 3 3\n$&")}.file 1 "/src/scale.cu"\n`;

const picked = (page, pane, hasText) => page.locator(`${pane} .source-picked`, { hasText }).first().waitFor();

pageTest("source pasted beside its PTX is linked both ways", async (page) => {
  await paste(page, LOCATED);
  await page.getByText("This PTX has line information").waitFor();
  await sendPaste(page, SOURCE);
  await page.locator(".source-pane .source-tint", { hasText: "<img src=x>" }).click();
  await picked(page, ".pane-code", "mad.lo.s32");
  await clickLine(page, "st.global");
  await picked(page, ".source-pane", "out[16 * i]");
  await assertAccessible(page);
  await page.getByRole("button", { name: "Close the source" }).click();
  await page.locator(".source-tint").first().waitFor({ state: "detached" });
});

pageTest("a source file that is too short for the PTX is said to be", async (page) => {
  await paste(page, LOCATED);
  await page.locator(".source-invitation input").setInputFiles({ name: "scale.cu", mimeType: "", buffer: Buffer.from("int i;") });
  await page.getByText("It may be another version").waitFor();
});

pageTest("CUDA source alone is explained on hover, and stays when its PTX arrives", async (page) => {
  await paste(page, SOURCE);
  assert.match(await page.locator(".source-constructs").innerText(), /__sinf\s+fast math/);
  await hoverWord(page, ".pane-code", "__restrict__");
  await page.locator(".explain-hover", { hasText: "ld.global.nc" }).waitFor();
  await paste(page, LOCATED);
  await page.locator(".source-pane .source-tint").first().waitFor();
});
