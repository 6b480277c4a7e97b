import assert from "node:assert/strict";
import { assertAccessible, editorText, pageTest } from "./support/suite.mjs";

pageTest("an address finds an instruction, whose example opens", { path: "#reference/shfl" }, async (page) => {
  await page.getByRole("heading", { name: "shfl.sync", exact: true }).waitFor();
  assert.equal(await page.getByRole("searchbox", { name: "Search instructions" }).inputValue(), "shfl");
  await assertAccessible(page);
  await page.getByRole("button", { name: "Open example: Warp-wide operations" }).click();
  await page.getByText("PTX 8.0 for sm_80").waitFor();
  assert.match(await editorText(page), /shfl\.sync\.bfly\.b32/);
  await page.goBack();
  await page.getByRole("heading", { name: "shfl.sync", exact: true }).waitFor();
});

pageTest("the index leads to families, and a search is kept in the address", async (page) => {
  await page.getByRole("link", { name: "Reference" }).click();
  await page.getByRole("link", { name: "popc", exact: true }).waitFor();
  await assertAccessible(page);
  await page.getByRole("link", { name: "Atomics" }).click();
  await page.locator(".reference pre", { hasText: "atomic_example" }).waitFor();
  const search = page.getByRole("searchbox", { name: "Search instructions" });
  await search.pressSequentially("square root");
  await page.getByRole("heading", { name: "rsqrt", exact: true }).waitFor();
  assert.match(page.url(), /#reference\/square%20root$/);
  for (const [query, ...headings] of [
    ["\t@!%p1 ld.global.nc.f32 \t%f1, [%rd4+8];", "This line", "ld.global.nc"],
    ["%tid", "%tid"],
    [".maxntid", ".maxntid"],
    ["__syncthreads", "__syncthreads", "bar.sync"],
    ["atomicAdd", "atomicAdd", "atom"],
  ]) {
    await search.fill(query);
    for (const name of headings) await page.getByRole("heading", { name, exact: true }).first().waitFor();
  }
  await search.fill("<img src=x> 100%");
  await page.getByText("No instruction matches").waitFor();
  assert.equal(await search.inputValue(), "<img src=x> 100%");
});
