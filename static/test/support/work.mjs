// Pastes, edits, undoes and comes back as a user does.

import assert from "node:assert/strict";
import { deflateSync } from "node:zlib";
import { clickLine, editorText, ready } from "./browser.mjs";

export const undo = (page) => page.keyboard.press("ControlOrMeta+z");
export const redo = (page) => page.keyboard.press("ControlOrMeta+Shift+z");

/** Pastes wherever the focus is. */
export async function pasteByKey(page, text) {
  await page.context().grantPermissions(["clipboard-write"]);
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+v");
}

export async function eventually(page, read, wanted) {
  for (let tries = 0; tries < 200 && (await read()) !== wanted; tries++) await page.waitForTimeout(50);
  assert.equal(await read(), wanted);
}

export const textIs = (page, text) => eventually(page, () => editorText(page), text);

export function linkTo(page, fields) {
  const json = JSON.stringify({ format: "warpglass-workspace", version: 1, ...fields });
  return `${page.url().split("#")[0]}#share/${deflateSync(json).toString("base64url")}`;
}

/** Waits until the browser's store holds a text. */
export async function kept(page, wanted) {
  const texts = () =>
    page.evaluate(async () => {
      const result = (request) => new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
      return result((await result(indexedDB.open("warpglass"))).transaction("texts").objectStore("texts").getAll());
    });
  for (let tries = 0; !(await texts()).some(({ text }) => text.includes(wanted)); tries++) {
    assert.ok(tries < 200, `${wanted} was never stored`);
    await page.waitForTimeout(50);
  }
}

export async function type(page, comment) {
  await clickLine(page, "ret;");
  await page.keyboard.insertText(` // ${comment}`);
  await kept(page, comment);
}

export async function reloaded(page) {
  await page.reload();
  await ready(page);
  return editorText(page);
}

export async function newTab(page, url) {
  const tab = await page.context().newPage();
  await tab.goto(url);
  await ready(tab);
  return tab;
}
