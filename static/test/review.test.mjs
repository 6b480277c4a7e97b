import assert from "node:assert/strict";
import { button, isAt, openTab, press, says } from "./support/debugging.mjs";
import { assertAccessible, clickLine, pageTest, paste } from "./support/suite.mjs";

/** Each of 64 threads puts its element into a tile, and takes another's. */
const exchange = ({ barrier = "bar.sync 0;", pitch = 4, stride = 4 }) => `.version 8.0
.target sm_80
.address_size 64
.visible .entry exchange(.param .u64 data) .reqntid 64
{
  .reg .b32 %r<8>;
  .reg .b64 %rd<3>;
  .shared .align 4 .u32 tile[2112];
  ld.param.u64 %rd1, [data];
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd2, %r1, ${stride}, %rd1;
  ld.global.u32 %r2, [%rd2];
  mov.u32 %r3, tile;
  mov.u32 %r7, ${pitch};
  mad.lo.u32 %r4, %r1, %r7, %r3;
  st.shared.u32 [%r4], %r2;
  ${barrier}
  xor.b32 %r5, %r1, 32;
  mad.lo.u32 %r5, %r5, %r7, %r3;
  ld.shared.u32 %r6, [%r5];
  st.global.u32 [%rd2], %r6;
  ret;
}
`;

const shows = (page, text) => page.locator(".review").getByText(text).first().waitFor();
const figures = (page) => page.locator(".review-figure").allTextContents();
const rows = (page) => page.locator(".review-access .review-row").count();

pageTest("a rule that libraries break harmlessly gets a note and no finding", async (page) => {
  await paste(
    page,
    `.version 8.0
.target sm_90a
.address_size 64
.visible .entry product() .reqntid 128
{
  .reg .b32 %d<4>;
  .shared .align 1024 .b8 tile[2048];
  .reg .b64 %tile;
  mov.u64 %tile, tile;
  shr.u64 %tile, %tile, 4;
  wgmma.fence.sync.aligned;
  mov.b32 %d0, 0;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%d0, %d1, %d2, %d3}, %tile, %tile, 0, 1, 1, 0, 0;
  wgmma.commit_group.sync.aligned;
  wgmma.wait_group.sync.aligned 0;
  ret;
}
`,
  );
  await press(page, "Run");
  await openTab(page, "Findings");
  await shows(page, "A note on line 13.");
  assert.equal(await page.locator(".review-findings li").count(), 0);
});

pageTest("a race is found, visited from both sides and fixed", async (page) => {
  await paste(page, exchange({ barrier: "" }));
  await press(page, "Run");
  await says(page, "1 finding");
  const finding = page.getByRole("button", { name: /Thread 32 writes tile\[32\] at line 16 and thread 0 reads it at line 20/ });
  await finding.click();
  await isAt(page, "st.shared");
  assert.equal(await page.getByRole("spinbutton", { name: "Warp", exact: true }).inputValue(), "1");
  await button(page, "Other side: line 20").click();
  await isAt(page, "ld.shared");
  assert.equal(await page.locator(".review-mark").count(), 2);
  await page.locator(".review-mark").first().click();
  await isAt(page, "st.shared");
  await assertAccessible(page);
  await clickLine(page, "st.shared");
  await page.keyboard.insertText("\n  bar.sync 0;");
  await page.locator(".review-mark").first().waitFor({ state: "detached" });
  await press(page, "Run");
  await shows(page, "No findings on a guessed launch.");
});

pageTest("the checkers can be switched off, and on again during a run", async (page) => {
  await paste(page, exchange({ barrier: "" }));
  await openTab(page, "Findings");
  await page.getByLabel("Check every run").uncheck();
  await press(page, "Run");
  await says(page, "Finished after");
  await openTab(page, "Profile");
  await shows(page, "Shared loads");
  await openTab(page, "Findings");
  assert.equal(await page.locator(".review-findings li").count(), 0);
  await page.getByLabel("Check every run").check();
  await shows(page, "with no barrier between them");
});

pageTest("a fault is a finding too", { colorScheme: "dark" }, async (page) => {
  await paste(page, exchange({ pitch: 256 }));
  await press(page, "Run");
  await button(page, "1 finding").click();
  await page.getByRole("button", { name: /Out of bounds.*tile\[2112\]/ }).click();
  await isAt(page, "st.shared");
  await assertAccessible(page);
});

pageTest("a bank conflict is seen and removed", async (page) => {
  await paste(page, exchange({ pitch: 128 }));
  await openTab(page, "Profile");
  await button(page, "Run the kernel").click();
  await shows(page, "The warp needs 32 wavefronts where 1 would do");
  await shows(page, "132 bytes apart");
  assert.equal(await rows(page), 32);
  assert.deepEqual(await figures(page), ["4", "32", "32", "4"]);
  await assertAccessible(page);
  await button(page, "Go to that moment").click();
  await isAt(page, "st.shared");
  await clickLine(page, "%r7, 128");
  for (const key of ["ArrowLeft", "Backspace", "Backspace", "3", "2"]) await page.keyboard.press(key);
  await press(page, "Run");
  await page.getByRole("row", { name: /Shared loads .* 1 per request/ }).waitFor();
  await clickLine(page, "ld.shared");
  await shows(page, "The warp is served in 1 wavefront, with no bank conflict.");
  assert.equal(await rows(page), 1);
});

pageTest("a strided load is drawn onto its sectors", { viewport: { width: 390, height: 800 } }, async (page) => {
  await paste(page, exchange({ stride: 16 }));
  await press(page, "Run");
  await openTab(page, "Profile");
  await shows(page, "The warp moves 16 sectors, and uses 128 of those 512 bytes.");
  assert.equal(await page.locator(".review-cell").count(), 32);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await assertAccessible(page);
});

pageTest("heat, edge counts and divergent branches show while the profile is open", async (page) => {
  await paste(
    page,
    exchange({ barrier: ".reg .pred %p;\nsetp.lt.u32 %p, %r1, 8;\n@%p bra ON;\nadd.u32 %r2, %r2, 1;\nON: bar.sync 0;" }),
  );
  await press(page, "Run");
  await openTab(page, "Profile");
  await page.locator(".graph-block-heat").first().waitFor();
  assert.deepEqual((await page.locator(".graph-count text").allTextContents()).sort(), ["1", "2", "2"]);
  await openTab(page, "Lanes");
  await page.getByRole("row", { name: "20 add.u32 2 28" }).waitFor();
  await openTab(page, "Branches");
  await page.getByRole("row", { name: "19 bra 2 1" }).waitFor();
  await openTab(page, "Memory");
  await page.locator(".graph-count").first().waitFor({ state: "detached" });
  assert.deepEqual(await figures(page), []);
});

pageTest("an incomplete check is not called clean", async (page) => {
  const skips = Array.from({ length: 3000 }, (_, i) => `@%p bra l${i};\nbar.sync 0;\nl${i}:`).join("\n");
  const header = ".version 8.0\n.target sm_80\n.address_size 64";
  await paste(page, `${header}\n.entry k() { .reg .pred %p; setp.eq.u32 %p, 0, 0;\n${skips}\nret; }`);
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByRole("button", { name: "Check incomplete" }).click({ timeout: 120_000 });
  await page.getByText("k has so many barriers").waitFor();
  assert.equal(await page.getByText("No findings").count(), 0);
});

const arithmetic = (code) => `.version 8.0
.target sm_80
.address_size 64
.visible .entry scale(.param .u64 data) .reqntid 64
{
  .reg .b32 %r<4>;
  .reg .f32 %f<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [data];
  mov.u32 %r1, %tid.x;
  ${code.join("\n  ")}
  mad.wide.s32 %rd2, %r1, 4, %rd1;
  st.global.f32 [%rd2], %f2;
  ret;
}
`;

pageTest("the first NaN is shown, without counting as a finding, and a click goes there", async (page) => {
  await paste(page, arithmetic(["sub.s32 %r2, %r1, 37;", "cvt.rn.f32.s32 %f1, %r2;", "div.rn.f32 %f2, %f1, %f1;"]));
  await press(page, "Run");
  await button(page, "A NaN or infinity was made").click();
  await shows(page, "No findings");
  await page.getByRole("button", { name: /In thread 37 .*at line 13, div.rn.f32 makes NaN from 0 and 0/ }).click();
  await isAt(page, "div.rn.f32");
  assert.equal(await page.getByRole("spinbutton", { name: "Warp", exact: true }).inputValue(), "1");
  await assertAccessible(page);
});

pageTest("an index that overflowed is named, and can be visited", async (page) => {
  await paste(page, arithmetic(["mov.f32 %f2, 1.0;", "add.s32 %r2, %r1, 70000;", "mul.lo.s32 %r1, %r2, 32768;"]));
  const launch = {
    version: 1,
    kernel: "scale",
    grid: [2],
    block: [64],
    buffers: { x: { type: "f32", count: 64 } },
    args: [{ buffer: "x" }],
  };
  await openTab(page, "Launch");
  await page
    .locator(".launch input[type=file]")
    .setInputFiles({ name: "l.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(launch)) });
  await page.getByText("2 blocks of 64 threads").first().waitFor();
  await press(page, "Run");
  await openTab(page, "Findings");
  await shows(page, "70000 × 32768 = 2293760000");
  await button(page, "Overflow: line 13").click();
  await isAt(page, "mul.lo.s32");
});
