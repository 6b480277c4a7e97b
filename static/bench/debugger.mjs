// A step either way, from the key to the registers on screen, at moments spread over long runs,
// while the checkers work in the background. Then the time that Stop takes.

import { benchmark, median, paste, report } from "./support/measure.mjs";

const MOMENTS = 25;

/** Each round goes through shared memory and a barrier, or else only lane 0 of each warp works. */
const kernel = (rounds, alone) => `.version 8.0
.target sm_80
.address_size 64
.global .u32 out[1048576];
.visible .entry churn() .reqntid 1024 {
  .reg .pred %p;
  .reg .b32 %r<8>;
  .reg .b64 %rd<3>;
  .shared .u32 tile[1024];
  mov.u32 %r1, %tid.x;
  ${alone ? "mov.u32 %r2, %laneid; setp.ne.u32 %p, %r2, 0; @%p ret;" : ""}
  mov.u32 %r3, tile;
  mad.lo.u32 %r3, %r1, 4, %r3;
  mov.u32 %r4, %r1;
  mov.u32 %r5, 0;
  mov.u64 %rd1, out;
AGAIN:
  mad.lo.u32 %r4, %r4, 1664525, 1013904223;
  st.shared.u32 [%r3], %r4;
  ${alone ? "xor.b32 %r4, %r4, %r1;" : "bar.sync 0;"}
  ld.shared.u32 %r6, [%r3];
  shr.u32 %r7, %r6, 12;
  mad.wide.u32 %rd2, %r7, 4, %rd1;
  st.global.u32 [%rd2], %r6;
  add.u32 %r5, %r5, 1;
  setp.lt.u32 %p, %r5, ${rounds};
  @%p bra AGAIN;
  ret;
}`;

/** Runs in the page. It gives the milliseconds of each step forward and back. */
async function measure(moments) {
  const [bar, timeline] = [".debugger-bar", "[aria-label=Timeline]"].map((part) => document.querySelector(part));
  const pause = (time) => new Promise((resolve) => setTimeout(resolve, time));
  async function move(act) {
    const [start, from] = [performance.now(), bar.dataset.step];
    let drawn = start;
    const observer = new MutationObserver(() => {
      drawn = performance.now();
    });
    for (const part of [".debugger-status", ".pane-details"]) {
      observer.observe(document.querySelector(part), { subtree: true, childList: true, characterData: true });
    }
    act();
    while (bar.dataset.step === from || bar.dataset.busy === "true") await pause(5);
    await pause(150);
    observer.disconnect();
    return drawn - start;
  }
  const press = (altKey) => () =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "F11", altKey, bubbles: true }));
  const times = { forward: [], back: [] };
  for (let i = 0; i < moments; i++) {
    await move(() => {
      timeline.value = Math.floor(timeline.max * (0.01 + 0.98 * ((i * 0.618034) % 1)));
      timeline.dispatchEvent(new Event("input"));
    });
    times.back.push(await move(press(true)));
    times.forward.push(await move(press(false)), await move(press(false)));
  }
  return times;
}

/** Runs in the page, during an endless run. */
async function stopTime() {
  const [start, status] = [performance.now(), document.querySelector(".debugger-status")];
  document.querySelector(".debugger-run").click();
  while (!status.textContent.includes("Stopped.")) await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}

await benchmark(async (open) => {
  const page = await open();
  for (const [name, text] of [
    ["full warps", kernel(1000, false)],
    ["one lane a warp", kernel(32_000, true)],
  ]) {
    await paste(page, text);
    await page.getByRole("button", { name: "Run", exact: true }).click();
    const result = await page.getByText("Finished after").textContent({ timeout: 300_000 });
    const millions = Math.round(Number(result.replace(/\D/g, "")) / 1e6);
    await page.getByRole("tab", { name: "Warp" }).click();
    for (const [way, times] of Object.entries(await page.evaluate(measure, MOMENTS))) {
      const label = `step ${way}, ${millions} M thread-instructions, ${name}`;
      times.sort((a, b) => a - b);
      report(`${label}: median`, times[times.length >> 1], "ms");
      report(`${label}: slowest`, times.at(-1), "ms", "50 ms");
    }
    report(
      `history of that run`,
      Number(await page.locator(".debugger-bar").getAttribute("data-history")) / 2 ** 20,
      "MB",
      "256 MB",
    );
  }
  await paste(page, kernel(2 ** 31, false));
  const stop = await median(5, async () => {
    await page.locator(".debugger-run").click();
    await page.getByText(/^Running: /).waitFor();
    return page.evaluate(stopTime);
  });
  report("from Stop to the stopped warp on screen", stop, "ms");
});
