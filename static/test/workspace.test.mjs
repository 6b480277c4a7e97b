import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { isAt, openTab, press, says } from "./support/debugging.mjs";
import { kernel, STORE } from "./support/kernels.mjs";
import { editorText, pageTest, paste } from "./support/suite.mjs";
import { linkTo, newTab, reloaded, type } from "./support/work.mjs";

const mine = kernel("mine", STORE);

pageTest("work survives a reload, and two tabs keep their own", async (page) => {
  await paste(page, mine);
  await type(page, "both");
  const other = await newTab(page, page.url());
  await type(other, "second tab");
  await type(page, "first tab");
  assert.match(await reloaded(page), /both \/\/ first tab\n/);
  assert.match(await reloaded(other), /both \/\/ second tab\n/);
});

pageTest("someone's link opens beside the user's work", async (page) => {
  await paste(page, mine);
  await type(page, "precious");
  const tab = await newTab(page, linkTo(page, { text: kernel("theirs", STORE), state: { line: 11 } }));
  await tab.locator(".cm-selected-line", { hasText: "mul.wide" }).waitFor();
  await type(tab, "a note on theirs");
  assert.match(await reloaded(tab), /theirs.*a note on theirs/s);
  await tab.getByRole("button", { name: "Recent" }).click();
  await tab.getByRole("button", { name: /^mine/ }).click();
  await tab.locator(".symbol-button", { hasText: "mine" }).waitFor();
  assert.match(await editorText(tab), /precious/);
});

pageTest("a link that is cut short, too large or too new says so", async (page) => {
  const example = await editorText(page);
  for (const [link, message] of [
    [linkTo(page, { text: mine }).slice(0, -20), /cut short/],
    [linkTo(page, { text: " ".repeat(9 << 20) }), /limit of 8 MB/],
    [linkTo(page, { text: mine, version: 2 }), /newer Warpglass/],
  ]) {
    await page.goto(link);
    await page.locator(".notice", { hasText: message }).waitFor();
    assert.equal(await editorText(page), example);
  }
});

pageTest("what is too big for a link saves as a file, which opens again", async (page) => {
  const noise = Array.from({ length: 9000 }, (_, i) => `// ${Math.sin(i)}`).join("\n");
  await paste(page, mine + noise);
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByText("too big for a link").waitFor();
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save workspace" }).click();
  const saved = await readFile(await (await saving).path(), "utf8");
  await paste(page, kernel("other", STORE));
  // As an editor on Windows would save it again.
  const buffer = Buffer.from(`\ufeff${JSON.stringify(JSON.parse(saved), null, 2).replaceAll("\n", "\r\n")}`);
  await page.locator(".header input[type=file]").setInputFiles({ name: "w.warpglass", mimeType: "text/plain", buffer });
  await page.locator(".symbol-button", { hasText: "mine" }).waitFor();
  assert.equal(await editorText(page), mine + noise);
});

pageTest("the compact view shows a link and stores nothing", async (page) => {
  const tab = await newTab(page, linkTo(page, { text: mine }).replace("#", "?embed#"));
  await tab.getByRole("button", { name: "Open in full" }).waitFor();
  assert.equal(await editorText(tab), mine);
  assert.equal(await tab.getByRole("navigation").count(), 0);
  assert.doesNotMatch(await reloaded(page), /mine/);
});

const fixture = (name) => readFile(new URL(`fixtures/${name}`, import.meta.url), "utf8");

async function assertWhole(page) {
  await page.locator('.debugger-bar[data-step="2150"]').waitFor();
  await isAt(page, "bra EVEN");
  assert.equal(await page.getByRole("spinbutton", { name: "Block", exact: true }).inputValue(), "1");
  await page.getByRole("tab", { name: "Warp", selected: true }).waitFor();
  await page.locator(".explain-note", { hasText: "x >= limit" }).waitFor();
  await press(page, "Continue");
  await isAt(page, "st.global");
  await says(page, /breakpoint/i);
  await openTab(page, "Memory");
  await page.locator(".pane-details").getByText("u32 × 100").waitFor();
}

pageTest("a link of version 1 opens whole", async (page) => {
  await assertWhole(await newTab(page, page.url() + (await fixture("version-1.link")).trim()));
});

pageTest("a workspace file of version 1 opens whole", async (page) => {
  await paste(page, await fixture("version-1.warpglass"));
  await assertWhole(page);
  await page.getByRole("button", { name: "Show original" }).waitFor();
});
