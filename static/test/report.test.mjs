import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { SCALE } from "./support/kernels.mjs";
import { assertAccessible, program, started } from "./support/suite.mjs";

test("a report stands alone, and markup in names, comments and strings stays text", async () => {
  const bytes = [...Buffer.from("<img src=string>\0")];
  const input = SCALE.replace(
    ".visible .entry scale",
    `.global .b8 text[${bytes.length}] = {${bytes}};\n.visible .entry _Z5scaleI3imgEvv`,
  )
    .replace("%r1;", '%r1; // "></code><img src=comment>')
    .replace("  ret;", '  .pragma "<img src=pragma>";\n$&');
  const html = execFileSync(program, ["report", "-"], { input, encoding: "utf8" });
  const page = await (await started()).browser.newPage({ bypassCSP: true });
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.setContent(html);
  assert.equal(await page.locator("img, script").count(), 0);
  const text = await page.locator("body").textContent();
  for (const kept of ["scale<img>", "<img src=comment>", "<img src=pragma>", "<img src=string>", "Uncoalesced"]) {
    assert.ok(text.includes(kept), kept);
  }
  assert.deepEqual(requests, []);
  await assertAccessible(page);
  await page.close();
});
