// Visits every view that the page offers, so that a new one is checked without being listed here.

import assert from "node:assert/strict";
import { runKernel } from "./support/flow.mjs";
import { assertAccessible, clickLine, pageTest } from "./support/suite.mjs";

const MARKUP = "<marquee onstart=alert(1)>&amp;";

// The name demangles to "void k<marquee>(unsigned int*)". Its threads race, so that there is a finding to show.
const hostile = `.version 8.0
.target sm_80
.address_size 64
.file 1 "${MARKUP}.cu"
.extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 arguments);
.global .b8 text[] = {${[...Buffer.from(`${MARKUP}\n\0`)]}};
.visible .entry _Z1kI7marqueeEvPj(.param .u64 out)
{
  .reg .b32 %r<2>;
  .reg .b64 %rd<3>;
  .loc 1 1 1
  mov.u32 %r1, %tid.x; // ${MARKUP}
  ld.param.u64 %rd1, [out];
  st.global.u32 [%rd1], %r1;
  cvta.global.u64 %rd2, text;
  {
    .param .b64 format;
    .param .b64 arguments;
    .param .b32 status;
    st.param.b64 [format], %rd2;
    st.param.b64 [arguments], 0;
    call.uni (status), vprintf, (format, arguments);
  }
  ret;
}
`;

async function inspect(page, view) {
  // Views fill in as the engine answers.
  await page.waitForTimeout(400);
  assert.equal(await page.locator("marquee").count(), 0, `${view} made an element of the user's text`);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${view} is wider than the screen`);
  await assertAccessible(page);
}

async function eachTab(page, list, visit) {
  for (const tab of await page.getByRole("tablist", { name: list, exact: true }).getByRole("tab").all()) {
    await tab.click();
    await visit(await tab.innerText());
  }
}

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 1920],
  ["dark", 390],
]) {
  const options = { colorScheme, viewport: { width, height: 844 } };

  pageTest(`in ${colorScheme} at ${width} pixels every pane is accessible, and markup stays text`, options, async (page) => {
    const file = { name: `${MARKUP}.ptx`, mimeType: "text/plain", buffer: Buffer.from(hostile) };
    await page.locator(".header input[type=file]").setInputFiles(file);
    await page.locator(".symbol-button", { hasText: "k<marquee>" }).waitFor();
    await clickLine(page, "st.global");
    await inspect(page, "the code");
    await eachTab(page, "Panes", (pane) => inspect(page, pane));
    await runKernel(page);
    let shown = "";
    await eachTab(page, "Details", async (panel) => {
      await inspect(page, panel);
      shown += await page.locator(".pane-details").innerText();
    });
    assert.ok(shown.includes(`${MARKUP}\n${MARKUP}`), "the kernel's output is not shown");
    for (const name of ["Recent", "Share", /k<marquee>/]) {
      await page.locator(".header").getByRole("button", { name }).first().click();
      await inspect(page, name);
      await page.keyboard.press("Escape");
    }
  });

  pageTest(`in ${colorScheme} at ${width} pixels every page is accessible`, options, async (page) => {
    const links = await page.locator(".header nav a").all();
    assert.ok(links.length > 1);
    for (const link of links) {
      await link.click();
      await inspect(page, await link.innerText());
    }
  });
}
