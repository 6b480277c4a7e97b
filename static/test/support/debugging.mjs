// Works the run bar.

import { clickLine, paste } from "./browser.mjs";

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const idle = (page) => page.locator(".debugger-bar[data-busy='false']").waitFor();
export const says = (page, text) => page.locator(".debugger-status").getByText(text).waitFor();
export const isAt = (page, code) => page.locator(".debugger-line", { hasText: code }).waitFor();
export const openTab = (page, name) => page.getByRole("tab", { name: new RegExp(`^${name}( ?\\d+)?$`) }).click();

export async function press(page, ...names) {
  for (const name of names) await page.locator(".debugger-controls").getByRole("button", { name, exact: true }).click();
  await idle(page);
}

export async function runTo(page, code) {
  await clickLine(page, code);
  await press(page, "Run to the cursor");
  await isAt(page, code);
}

export async function openWithLaunch(page, text, launch) {
  await paste(page, text);
  await openTab(page, "Launch");
  await page
    .locator(".launch input[type=file]")
    .setInputFiles({ name: "launch.json", mimeType: "application/json", buffer: Buffer.from(launch) });
  await page.locator(".launch-summary").waitFor();
}
