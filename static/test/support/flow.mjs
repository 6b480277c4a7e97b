import assert from "node:assert/strict";

/** Presses Run and waits for the kernel to finish. */
export async function runKernel(page) {
  await page.locator(".cfg-node").first().waitFor({ state: "attached" });
  await page.getByRole("button", { name: /^\W*Run$/ }).click();
  await page
    .getByText(/finished/i)
    .first()
    .waitFor();
  assert.deepEqual(page.faults, []);
}
