// The main flow in an installed Firefox, which Playwright's moz-firefox channel drives over WebDriver BiDi.

import assert from "node:assert/strict";
import { test } from "node:test";
import { firefox } from "playwright-core";
import { editorText, findProgram, openPage, ready } from "./support/browser.mjs";
import { runKernel } from "./support/flow.mjs";
import { host } from "./support/host.mjs";
import { kernel, STORE } from "./support/kernels.mjs";

test("Firefox pastes, draws, runs, steps back and shares", async (t) => {
  const executablePath = process.env.FIREFOX ?? findProgram("firefox-esr", "firefox");
  assert.ok(executablePath, "install firefox-esr, or set FIREFOX");
  const [site, browser] = await Promise.all([host(), firefox.launch({ channel: "moz-firefox", executablePath })]);
  t.after(() => browser.close().finally(site.stop));
  const page = await openPage(browser, site.url);

  // Firefox empties the clipboard data of an event that a script makes, so this one is real.
  await page.evaluate(
    (text) => {
      const field = Object.assign(document.createElement("textarea"), { value: text, id: "source" });
      document.body.append(field);
      field.select();
    },
    kernel("fill", STORE),
  );
  await page.locator("#source").press("ControlOrMeta+c");
  await page.evaluate(() => document.getElementById("source").remove());
  await page.locator(".cm-content").press("ControlOrMeta+v");
  await page.locator(".symbol-button", { hasText: "fill" }).waitFor();
  await page.locator(".cm-content .t-k").first().waitFor();
  await runKernel(page);
  await page
    .getByRole("button", { name: /^Step back/ })
    .first()
    .click();
  await page.locator(".graph-current").waitFor();

  await page.getByRole("button", { name: "Share" }).click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  const visitor = await openPage(browser, link);
  await ready(visitor);
  assert.equal(await editorText(visitor), kernel("fill", STORE));
  await visitor.locator(".graph-current").waitFor();
  if (process.env.SCREENSHOT) await visitor.screenshot({ path: process.env.SCREENSHOT });
});
