// The simulator's speed in Chromium, through the calls that the Run button makes: the figures
// include the debugger's checkpoints and a message for each slice.

import { benchmark, corpus, median, report } from "./support/measure.mjs";

/** Runs in the page. Gives it a simulator of its own, and `timeRun` to time one launch there. */
function startSimulator(url) {
  const worker = new Worker(url, { name: "simulator" });
  const call = (name, args = {}, data = "") =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data: { reply, error } }) =>
        error === undefined ? resolve(JSON.parse(new TextDecoder().decode(reply))) : reject(new Error(error));
      worker.postMessage({ id: 1, name, args: JSON.stringify(args), data });
    });

  globalThis.timeRun = async ({ ptx, launch }) => {
    await call("calls");
    const opened = performance.now();
    await call("open", {}, ptx);
    await call("debug.start", {}, launch);
    const started = performance.now();
    let { state } = await call("debug.move", { kind: "run" });
    while (!state) ({ state } = await call("debug.more"));
    const ended = performance.now();
    if (state.status !== "finished") throw new Error(`the run ${state.status}: ${state.fault?.message}`);
    return { total: ended - opened, rate: state.threadInstructions / (ended - started) / 1000 };
  };
}

function timeRun(page, name) {
  const files = { ptx: corpus(`${name}/kernel.ptx`), launch: corpus(`${name}/launch.json`) };
  return page.evaluate((files) => globalThis.timeRun(files), files);
}

async function measure(open) {
  const page = await open();
  await page.evaluate(startSimulator, page.workers()[0].url());
  for (const name of ["triton_attention_sm80", "triton_attention_sm90a"]) {
    report(`${name}: first run, from text to result`, (await timeRun(page, `tensor/${name}`)).total, "ms", "1000 at most");
  }
  const goals = { integer_hash: "440", matmul_tiled: "340", mandelbrot: "", shuffle_reduction: "" };
  for (const [name, goal] of Object.entries(goals)) {
    report(name, await median(5, async () => (await timeRun(page, `bench/${name}`)).rate), "M thread-instructions/s", goal);
  }
}

if (corpus("bench/integer_hash/kernel.ptx")) await benchmark(measure);
else console.log("The simulator's benchmarks need ../shared/corpus.");
