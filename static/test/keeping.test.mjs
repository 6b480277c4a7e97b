import assert from "node:assert/strict";
import { button, idle, isAt, openTab, openWithLaunch, press, says } from "./support/debugging.mjs";
import { kernel, SCALE, STORE } from "./support/kernels.mjs";
import { clickLine, pageTest, paste, sendPaste } from "./support/suite.mjs";
import { eventually, kept, reloaded } from "./support/work.mjs";

const build = kernel("_Z4fillPj", STORE);
const overrun = JSON.stringify({
  version: 1,
  kernel: "_Z4fillPj",
  grid: [1],
  block: [64],
  buffers: { out: { type: "u32", count: 60 } },
  args: [{ buffer: "out" }],
});
const shifted = build.replace("  ld.param", "  // moved\n  add.u32 %r2, %r1, 1;\n$&").replaceAll("%rd3", "%rd0");

for (const [how, next, ...keys] of [
  ["with its lines moved", shifted],
  ["with another parameter type", shifted.replace("_Z4fillPj", "_Z4fillPi")],
  ["in place of a text that was deleted first", shifted, "ControlOrMeta+a", "Delete"],
]) {
  pageTest(`a new build ${how} keeps the launch and the breakpoints`, async (page) => {
    await openWithLaunch(page, build, overrun);
    await clickLine(page, "st.global");
    await page.keyboard.press("F9");
    for (const key of keys) await page.keyboard.press(key);
    await paste(page, next);
    await page.getByText(/Kept your (launch and breakpoints|breakpoints and launch)/).waitFor();
    await press(page, "Run");
    await says(page, "At a breakpoint");
    await isAt(page, "st.global");
    await page.keyboard.press("F9");
    await press(page, "Continue");
    await openTab(page, "Findings");
    await page
      .locator(".pane-details")
      .getByText(/past the end/)
      .first()
      .waitFor();

    await paste(page, SCALE);
    await openTab(page, "Launch");
    await page.locator(".launch-summary", { hasText: "inferred" }).waitFor();
    assert.equal(await page.getByText("You have a launch for").count(), 0);
  });
}

pageTest("the second text of a comparison survives a reload", async (page) => {
  await paste(page, SCALE);
  await button(page, "Compare…").click();
  await sendPaste(page, SCALE.replace(", 64;", ", 4;"));
  await page.getByText("1 difference").waitFor();
  await page.reload();
  await page.getByText("1 difference").waitFor();
});

pageTest("the refusal of a paste does not outlive the next", async (page) => {
  await paste(page, SCALE);
  await button(page, "Compare…").click();
  await sendPaste(page, "shfl");
  await page.getByText("That is not PTX").waitFor();
  await sendPaste(page, SCALE.replace(", 64;", ", 4;"));
  await page.getByText("1 difference").waitFor();
  assert.equal(await page.locator(".notice").count(), 0);
});

pageTest("an edit survives a reload that leaves the store no time", async (page) => {
  await paste(page, build);
  // A transaction that never ends holds up every write, as a busy machine does.
  await page.evaluate(() => {
    indexedDB.open("warpglass").onsuccess = ({ target }) => {
      const store = target.result.transaction("entries", "readwrite").objectStore("entries");
      const again = () => store.count().addEventListener("success", again);
      again();
    };
  });
  await clickLine(page, "ret;");
  await page.keyboard.insertText(" // just in time");
  await button(page, "Run").click();
  assert.match(await reloaded(page), /just in time/);
  await button(page, "Recent").click();
  await eventually(page, () => page.locator(".workspace-entry").count(), 1);
});

pageTest("the browser asks before it leaves an edit that is too large to rescue", async (page) => {
  await paste(page, build);
  await kept(page, "_Z4fillPj");
  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
    IDBObjectStore.prototype.get = () => ({});
  });
  await clickLine(page, "ret;");
  await page.keyboard.type(" // mine");
  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  assert.equal((await asked).type(), "beforeunload");
});

pageTest("an edit of the launch survives a reload that leaves the engine no time", async (page) => {
  const value = page.getByLabel(/ value$/).last();
  await paste(page, SCALE);
  await openTab(page, "Launch");
  await value.waitFor();
  await page.evaluate(() => {
    Worker.prototype.postMessage = () => {};
  });
  await value.fill("77");
  await button(page, "Run").click();
  await page.reload();
  await page.locator(".launch-summary", { hasText: "edited" }).waitFor();
  await eventually(page, () => value.inputValue(), "77");
});

pageTest("a browser that allows no storage still opens a paste, and says that it keeps nothing", async (page) => {
  await page.addInitScript(() => {
    for (const name of ["indexedDB", "localStorage", "sessionStorage"]) {
      Object.defineProperty(globalThis, name, {
        get() {
          throw new Error("access is denied");
        },
      });
    }
  });
  await reloaded(page);
  await paste(page, build);
  await page.getByText("could not keep your work").waitFor();
  await page.locator(".cfg-node", { hasText: "mul.wide" }).waitFor();
});

pageTest('"Read as" stays with its kernel and its text', async (page) => {
  const readAs = page.getByLabel("Read as");
  async function runAndRead(name) {
    await page.locator(".symbol-button", { hasText: name }).waitFor();
    await press(page, "Run");
    await idle(page);
    await openTab(page, "Memory");
    const type = await readAs.inputValue();
    await readAs.selectOption("f16");
    return type;
  }
  await paste(page, kernel("first", STORE) + kernel("second", `${STORE} // second's`).replace(/^.*?(?=\.visible)/s, ""));
  const type = await runAndRead("first");
  await clickLine(page, "second's");
  assert.equal(await runAndRead("second"), type);
  await paste(page, kernel("third", STORE));
  assert.equal(await runAndRead("third"), type);
});
