import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { button, idle, isAt, openTab, openWithLaunch, press, runTo, says } from "./support/debugging.mjs";
import { assertAccessible, pageTest, paste, root } from "./support/suite.mjs";

const testdata = (name) => readFileSync(join(root, "ptx/internal/debug/tensorview/testdata", name), "utf8");
const layout = (page) => page.getByRole("region", { name: "Layout" });
const cell = (within, name, row, column) =>
  within.getByRole("grid", { name, exact: true }).locator("tbody tr").nth(row).locator("td").nth(column);

async function stopAt(page, code) {
  await openWithLaunch(page, testdata("tiles.ptx"), testdata("tiles.json"));
  await runTo(page, code);
}

pageTest("an mma shows the lane, register and value of each element", async (page) => {
  await stopAt(page, "mma.sync");
  await cell(layout(page), "A", 9, 12).click();
  await layout(page).getByText("A[9][12] = 588 is in lane 6, bits 0–15 of %a3.").waitFor();
  assert.equal(await page.locator(".tensor-mate").count(), 8);
  await page.keyboard.press("ArrowUp");
  await layout(page).getByText("A[8][12] = 524 is in lane 2").waitFor();
  await assertAccessible(page);

  await openTab(page, "D");
  assert.equal(await cell(layout(page), "D", 9, 3).innerText(), "5\n9336.5");
  await button(page, "Values").click();
  assert.equal(await cell(layout(page), "D", 9, 3).innerText(), "5");

  await button(page, "Enlarge").click();
  await cell(page.getByRole("dialog"), "D", 0, 0).waitFor();
  await assertAccessible(page);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

pageTest("a tensor copy shows where its tile lands, and its mbarrier follows the steps both ways", async (page) => {
  const barrier = (text) => page.getByRole("table", { name: "mbarriers" }).getByRole("row", { name: text }).waitFor();
  await stopAt(page, "mbarrier.arrive");
  await barrier(/full 0 even .*1 of 1 0/);
  await page.getByRole("button", { name: /Run to the next tensor copy/ }).click();
  await isAt(page, "cp.async");
  await barrier(/full 0 even .*0 of 1 4096/);
  assert.equal(await cell(layout(page), "Shared memory", 3, 2).innerText(), "r3\n8–15");
  await openTab(page, "Tile");
  assert.equal(await cell(layout(page), "Tile", 3, 10).innerText(), "420\n202");
  await assertAccessible(page);
  await press(page, "Step");
  await barrier(/full 1 odd .*1 of 1 0/);
  await press(page, "Step back");
  await barrier(/full 0 even .*0 of 1 4096/);
});

pageTest("after a run has finished, the Warp panel leads to the mma's picture", async (page) => {
  await openWithLaunch(page, testdata("tiles.ptx"), testdata("tiles.json"));
  await press(page, "Run");
  await says(page, "Finished after");
  await openTab(page, "Warp");
  await button(page, "Run to the next mma").click();
  await isAt(page, "mma.sync");
  await cell(layout(page), "A", 9, 12).waitFor();
});

pageTest("tcgen05 is drawn, and running it says that no recording confirms it", async (page) => {
  await paste(
    page,
    ".version 8.7\n.target sm_100a\n.address_size 64\n.entry k()\n{\ntcgen05.fence::before_thread_sync;\nret;\n}\n",
  );
  await page.locator(".pane-graph").getByText("tcgen05").first().waitFor();
  await press(page, "Run");
  await page
    .getByText(/results of tcgen05 rest on NVIDIA's text/)
    .first()
    .waitFor();
});

pageTest("the page names the OptiX calls that the model lacks before one is made", async (page) => {
  await paste(
    page,
    ".version 8.0\n.target sm_80\n.address_size 64\n.entry __raygen__r()\n{\ncall _optix_terminate_ray, ();\n}\n",
  );
  await press(page, "Step");
  await page.getByText(/model lacks _optix_terminate_ray/).waitFor();
  await press(page, "Step");
  await idle(page);
  await says(page, /Line 6.*lacks _optix_terminate_ray/);
});

pageTest("the way to a picture leads past the copies of an unrolled loop that do not run", async (page) => {
  await page.getByRole("link", { name: "Examples" }).click();
  await page.getByText("mma.sync and ldmatrix").click();
  await page.locator(".symbol-button", { hasText: "gemm" }).waitFor();
  await press(page, "Step");
  await openTab(page, "Warp");
  await page.getByRole("button", { name: /Run to the next ldmatrix/ }).click();
  await isAt(page, "ldmatrix");
});

pageTest("tensor memory is drawn at a tcgen05.mma, and the Memory panel follows it back and forth", async (page) => {
  await openWithLaunch(page, testdata("cells.ptx"), testdata("cells.json"));
  await runTo(page, "tcgen05.mma");
  await cell(layout(page), "D", 9, 3).click();
  await layout(page).getByText("Lane 9, column 3 holds 25.").waitFor();
  await assertAccessible(page);

  await openTab(page, "Memory");
  await page.getByLabel("Memory on show").selectOption("tensor tensor memory");
  await cell(page, "Elements of tensor memory", 8, 2).click();
  await page.getByText("lane 1, column 2 = 1", { exact: true }).waitFor();
  await press(page, "Step");
  await page.getByText("lane 1, column 2 = 17", { exact: true }).waitFor();
  await press(page, "Step back");
  await page.getByText("lane 1, column 2 = 1", { exact: true }).waitFor();
});
