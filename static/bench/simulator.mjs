// The simulator's speed in Chromium, through the calls that the Run button makes: the figures
// include making the inputs, the debugger's checkpoints and a message for each slice.

import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { benchmark, corpus, figure, forTable, LOOKING_MS, median, report, root, startSimulator } from "./support/measure.mjs";

/** Runs in the page. */
async function timeLaunch({ ptx, launch }) {
  const { call } = globalThis;
  const opened = performance.now();
  await call("open", {}, ptx);
  const started = performance.now();
  await call("debug.start", {}, launch);
  let { state } = await call("debug.move", { kind: "run" });
  while (!state) ({ state } = await call("debug.more"));
  const ended = performance.now();
  if (state.status !== "finished") throw new Error(`the run ${state.status}: ${state.fault?.message}`);
  return { total: ended - opened, rate: state.threadInstructions / (ended - started) / 1000 };
}

/** Each run opens the text anew, so it lowers the kernel and emits its code again. */
function timeRun(page, launch) {
  const files = { ptx: corpus(`${dirname(launch)}/kernel.ptx`), launch: corpus(launch) };
  return page.evaluate(timeLaunch, files);
}

async function measure(open) {
  const page = await open();
  await page.waitForTimeout(LOOKING_MS); // for the page's own workers to fall idle
  await startSimulator(page);
  const rateOf = (launch) => median(forTable ? 3 : 5, async () => (await timeRun(page, launch)).rate);
  for (const name of forTable ? [] : ["triton_attention_sm80", "triton_attention_sm90a"]) {
    report(`${name}: first run, from text to result`, (await timeRun(page, `tensor/${name}/launch.json`)).total, "ms");
  }
  const timing = readdirSync(join(root, "../shared/corpus/timing"), { recursive: true });
  for (const launch of timing.filter((file) => file.endsWith(".short.json")).sort()) {
    figure("browser", basename(launch, ".short.json"), await rateOf(`timing/${launch}`), "M/s");
  }
  for (const name of forTable ? ["integer_hash"] : ["integer_hash", "matmul_tiled", "mandelbrot", "shuffle_reduction"]) {
    figure("browser", name, await rateOf(`bench/${name}/launch.json`), "M/s");
  }
}

if (corpus("bench/integer_hash/kernel.ptx")) await benchmark(measure);
else console.log("The simulator's benchmarks need ../shared/corpus.");
