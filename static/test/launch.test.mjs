import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { assertAccessible, clickLine, corpus, pageTest, paste } from "./support/suite.mjs";

const kernel = (name) => `
.visible .entry ${name}(.param .u32 n, .param .u64 x)
{
  .reg .pred %p;
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  .reg .f32 %f;
  ld.param.u32 %r1, [n];
  ld.param.u64 %rd1, [x];
  mov.u32 %r2, %tid.x;
  setp.ge.u32 %p, %r2, %r1;
  @%p ret;
  mad.wide.u32 %rd2, %r2, 4, %rd1;
  ld.global.f32 %f, [%rd2];
  add.f32 %f, %f, %f; // in ${name}
  st.global.f32 [%rd2], %f;
  ret;
}
`;
const module = `.version 8.0\n.target sm_80\n.address_size 64\n${kernel("first")}${kernel("second")}`;

const field = (page, name) => page.getByLabel(name, { exact: true });
const button = (page, name) => page.getByRole("button", { name, exact: true });
const shows = (page, text) => page.locator(".launch").getByText(text).first().waitFor();

async function openPanel(page, text = module) {
  await paste(page, text);
  await page.getByRole("tab", { name: "Launch" }).click();
  await page.locator(".launch-summary").waitFor();
}

async function run(page, outcome) {
  const bar = page.getByRole("region", { name: "Run", exact: true });
  await bar.getByRole("button", { name: "Run", exact: true }).click();
  await bar.getByText(outcome).waitFor();
}

async function downloaded(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.locator(".launch").getByText("Download").click()]);
  return readFile(await file.path(), "utf8");
}

pageTest("the inferred launch says what it assumed", async (page) => {
  await openPanel(page);
  await shows(page, "1 block of 64 threads, 1 buffer");
  await shows(page, "bounds the x index");
  await shows(page, "reads and writes f32");
  assert.equal(await field(page, "n value").inputValue(), "48");
  await assertAccessible(page);
});

pageTest("the form edits the file, and typed values outlast a change of contents", async (page) => {
  await openPanel(page);
  await field(page, "Block x").fill("");
  await field(page, "Block x").pressSequentially("128");
  await field(page, "x contents").selectOption("values, repeated");
  await field(page, "x values").fill("1.5 nan\n-2");
  await field(page, "x contents").selectOption("a sequence");
  await field(page, "x step").waitFor();
  await field(page, "x contents").selectOption("values, repeated");
  assert.equal(await field(page, "x values").inputValue(), "1.5, nan, -2");
  const file = JSON.parse(await downloaded(page));
  assert.deepEqual(file.block, [128, 1, 1]);
  assert.deepEqual(file.buffers.x, { type: "f32", count: 48, fill: [1.5, "nan", -2] });
});

pageTest("buffers that were not set follow a larger size, in the form, in the file and after a reload", async (page) => {
  await openPanel(page);
  await field(page, "n value").fill("60");
  await run(page, "Finished after");
  await page.getByRole("tab", { name: "Launch" }).click();
  assert.equal(await field(page, "x count").inputValue(), "60");
  await page.getByRole("button", { name: "Share" }).click();
  await page.goto(await page.getByRole("textbox", { name: /link/i }).first().inputValue());
  await page.reload();
  await button(page, "File").click();
  const file = field(page, "Launch file");
  await file.fill((await file.inputValue()).replace('{"u32": 60}', '{"u32": "63u"}'));
  assert.equal(JSON.parse(await downloaded(page)).buffers.x.count, 63);
  await button(page, "Form").click();
  await field(page, "x count").fill("63");
  await field(page, "n value").fill("64");
  await run(page, "x[63] is past the end of its 63 elements");
});

pageTest("a mistake names its field and keeps what was typed", async (page) => {
  await openPanel(page);
  await field(page, "n value").fill("12 apples");
  await shows(page, /args\[0\]\.u32: .*12 apples/);
  assert.equal(await field(page, "n value").getAttribute("aria-invalid"), "true");
  await assertAccessible(page);
  await button(page, "File").click();
  assert.match(await field(page, "Launch file").inputValue(), /"12 apples"/);
  const broken = '{\n"version": 1,\n}';
  await field(page, "Launch file").fill(broken);
  await shows(page, "JSON allows no comma before }");
  await button(page, "Form").click();
  await button(page, "See line 2 of the file").click();
  assert.equal(await field(page, "Launch file").inputValue(), broken);
});

pageTest("edits outlast other kernels, edits of the code and a reset that is undone", async (page) => {
  await openPanel(page);
  await field(page, "Grid x").fill("7");
  await shows(page, "7 blocks");
  await clickLine(page, "in second");
  await shows(page, "1 block of");
  await clickLine(page, "in first");
  await page.keyboard.type("\nneg.f32 %f, %f;");
  await shows(page, "7 blocks");
  await button(page, "Reset to inferred").click();
  await shows(page, "1 block of");
  await button(page, "Undo").click();
  await shows(page, "7 blocks");
  await clickLine(page, ".entry first");
  for (let i = 0; i < "(.param .u32 n, .param .u64 x)".length; i++) await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("ly");
  await shows(page, "You have a launch for first");
  await button(page, "Use it here").click();
  await shows(page, "7 blocks");
});

pageTest("an opened file may be UTF-16, selects its kernel, and cannot read files", async (page) => {
  await openPanel(page);
  const launch = {
    version: 1,
    kernel: "second",
    grid: [3],
    block: [32],
    buffers: { x: { type: "f32", count: 8 } },
    args: [{ u32: 8 }, { buffer: "x" }],
  };
  const open = (text) =>
    page
      .locator(".launch input[type=file]")
      .setInputFiles({ name: "l.json", mimeType: "application/json", buffer: Buffer.from(`\ufeff${text}`, "utf16le") });
  await open(JSON.stringify(launch));
  await shows(page, "3 blocks of 32 threads");
  await open(JSON.stringify({ ...launch, buffers: { x: { type: "f32", file: "x.bin" } } }));
  await shows(page, "buffers.x.file: this launch cannot read files");
  await clickLine(page, "in first");
  await shows(page, "1 block of 64 threads");
});

pageTest("a buffer past the memory limit is refused until the limit is raised", async (page) => {
  await openPanel(page);
  await field(page, "x count").fill("300000000");
  await shows(page, "the memory limit is 1 GiB");
  await page.getByText("Seed and limits").click();
  await field(page, "Memory").fill("lots");
  await shows(page, "Memory: expected a whole number up to 2,048");
  await field(page, "Memory").fill("2000");
  await shows(page, "1 block of 64 threads");
});

pageTest("Run uses the edits and the limits, and a link holds them", async (page) => {
  await openPanel(page);
  await field(page, "x count").fill("5");
  await run(page, "x[5] is past the end of its 5 elements");
  await page.getByRole("tab", { name: "Launch" }).click();
  await page.getByText("Seed and limits").click();
  await field(page, "Instructions").fill("1");
  await field(page, "Grid x").fill("2000000");
  await run(page, "grid: the launch has 4000000 warps");
  await page.getByRole("button", { name: "Share" }).click();
  const tab = await page.context().newPage();
  await tab.goto(await page.getByRole("textbox", { name: /link/i }).first().inputValue());
  await shows(tab, "2000000 blocks");
  await shows(tab, "1 changed");
});

for (const sample of ["optix5-half-convert.txt", "optix7-path-escape.txt"]) {
  const text = corpus(`samples/${sample}`);
  pageTest(`${sample} runs on its inferred launch`, { skip: !text }, async (page) => {
    await openPanel(page, text);
    await shows(page, "64 threads on a model of the OptiX runtime");
    await field(page, "Size x").fill("2");
    await shows(page, /(2|16) threads on a model/);
    await button(page, "Reset to inferred").click();
    await run(page, "Finished after");
  });
}

pageTest("a launch file may give a short name, and its kernel is selected", async (page) => {
  const kernel = (size) => `.visible .entry _Z4fillILi${size}EEvv()\n{\n  ret;\n}\n`;
  await paste(page, `.version 8.0\n.target sm_80\n.address_size 64\n${kernel(4)}${kernel(8)}`);
  await page.getByRole("tab", { name: "Launch" }).click();
  const open = (name) =>
    page.locator(".launch input[type=file]").setInputFiles({
      name: "l.json",
      mimeType: "application/json",
      buffer: Buffer.from(JSON.stringify({ version: 1, kernel: name, grid: [3], block: [32], args: [] })),
    });
  await open("fill<8>");
  await shows(page, "3 blocks of 32 threads");
  await clickLine(page, "_Z4fillILi4EEvv");
  await page.getByText("3 blocks of 32 threads").first().waitFor({ state: "detached" });
  await open("fill");
  await shows(page, '"fill" is ambiguous');
});

pageTest("a fused pair is explained, and the form can keep it apart", async (page) => {
  const text = module.replace("add.f32 %f, %f, %f;", "mul.f32 %f, %f, %f;\n  add.f32 %f, %f, 1.0;");
  await openPanel(page, text);
  const menu = page.locator(".launch select").last();
  await menu.selectOption("rounded apart");
  await shows(page, "edited");
  assert.equal(JSON.parse(await downloaded(page)).fmad, false);
  await page.getByRole("tab", { name: "Explain" }).click();
  await clickLine(page, "add.f32 %f, %f, 1.0");
  await page.getByText("so the product is added unrounded").waitFor();
});
