// Start-up, the first graph, and the size of what is downloaded.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { builtSite } from "../test/support/host.mjs";
import { kernel, loops } from "../test/support/kernels.mjs";
import { benchmark, corpus, LOOKING_MS, median, report } from "./support/measure.mjs";

/** Runs in the page: pastes a text, if given, and gives the time until the graph says `summary` and is painted. */
function timeToGraph([text, summary]) {
  const start = text ? performance.now() : 0;
  if (text) {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }
  return new Promise(function look(resolve) {
    const drawn = document.querySelector(".graph-summary")?.textContent.includes(summary) && document.querySelector(".cfg-node");
    requestAnimationFrame(() => (drawn ? resolve(performance.now() - start) : look(resolve)));
  });
}

for (const file of readdirSync(builtSite, { recursive: true }).filter((name) => /\.wasm$|main\.js$/.test(name))) {
  const size = gzipSync(readFileSync(join(builtSite, file))).length / 1e6;
  report(`${file.split(/[\\/]/)[1]}, gzipped`, size, "MB", file.endsWith("reader.wasm") ? "3" : "");
}

async function firstVisit(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.waitForTimeout(500); // for the last page's processes to end
  await page.addInitScript(`globalThis.drawn = (${timeToGraph})(["", "1 loop"])`);
  await page.goto(url);
  const time = await page.evaluate(() => globalThis.drawn);
  await page.close();
  return time;
}

await benchmark(async (open, browser, url) => {
  async function pasting(text, summary, wait = LOOKING_MS) {
    const page = await open();
    await page.waitForTimeout(wait);
    const time = await page.evaluate(timeToGraph, [text, summary]);
    await page.context().close();
    return time;
  }
  report("first visit to the example's graph", await median(7, () => firstVisit(browser, url)), "ms", "1000");
  const raygen = corpus("samples/optix7-path-escape.txt");
  if (raygen) {
    report("__raygen__rg, paste to graph", await median(7, () => pasting(raygen, "11 loops")), "ms", "300");
    report("  pasted while the page is still loading", await median(3, () => pasting(raygen, "11 loops", 0)), "ms");
  }
  const large = kernel("large", loops(5001));
  report("5,000 blocks, paste to graph", await median(5, () => pasting(large, "1667 loops")), "ms", "500 for the layout");
});
