// Start-up, the first graph, and the size of what is downloaded.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { builtSite } from "../test/support/host.mjs";
import { kernel, loops } from "../test/support/kernels.mjs";
import { benchmark, corpus, median, report } from "./support/measure.mjs";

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

await benchmark(async (open) => {
  async function inFreshPage(text, summary) {
    const page = await open();
    // A visitor looks before pasting, by when the simulator has loaded.
    if (text) await page.waitForTimeout(2000);
    const time = await page.evaluate(timeToGraph, [text, summary]);
    await page.context().close();
    return time;
  }
  report("first visit to the example's graph", await median(5, () => inFreshPage("", "1 loop")), "ms", "1000");
  const raygen = corpus("samples/optix7-path-escape.txt");
  if (raygen) report("__raygen__rg, paste to graph", await median(5, () => inFreshPage(raygen, "11 loops")), "ms", "300");
  const large = kernel("large", loops(5001));
  report("5,000 blocks, paste to graph", await median(5, () => inFreshPage(large, "1667 loops")), "ms", "500 for the layout");
});
