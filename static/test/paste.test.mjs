import assert from "node:assert/strict";
import { inflateSync } from "node:zlib";
import { kernel, STORE } from "./support/kernels.mjs";
import { clickLine, corpus, editorText, pageTest, paste, sendPaste } from "./support/suite.mjs";

const fill = kernel("_Z4fillPj", STORE);
const numbered = `fill.ptx on a forum\n\n${fill.replace(/^/gm, (_, at) => `${fill.slice(0, at).split("\n").length}\t`)}`;
const skip = !corpus("samples/damage-utils.txt");

pageTest("a first visit shows an example, coloured and drawn", async (page) => {
  await page.locator(".cfg-node").first().waitFor();
  await page.locator(".cm-content .t-k").first().waitFor();
  assert.match(await page.locator(".graph-summary").innerText(), /1 loop/);
});

pageTest("a wrapped paste is unwrapped, and the original and the earlier text are a click away", async (page) => {
  const example = await editorText(page);
  await paste(page, numbered);
  assert.equal((await editorText(page)).trim(), fill.trim());
  assert.match(await page.locator(".set-aside").innerText(), /line numbers/i);
  await page.locator(".symbol-button", { hasText: /kernel\s*fill/ }).waitFor();
  await page.getByRole("button", { name: "Show original" }).click();
  assert.match(await page.locator(".original").innerText(), /fill\.ptx on a forum/);
  await page.getByRole("button", { name: "↶ Back" }).click();
  await page.locator(".symbol-button", { hasText: "collatz" }).waitFor();
  assert.equal(await editorText(page), example);
});

pageTest(
  "in the editor a few lines are inserted, and a module replaces the text",
  { permissions: ["clipboard-write"] },
  async (page) => {
    async function pasteByKey(text) {
      await page.evaluate((text) => navigator.clipboard.writeText(text), text);
      await page.keyboard.press("ControlOrMeta+v");
    }
    await clickLine(page, "mov.u32 %r7, 0;");
    await pasteByKey("\nadd.s32 %r7, %r7, 40;\nadd.s32 %r7, %r7, 2;\n");
    await page.locator(".cfg-node", { hasText: "%r7, 40" }).waitFor();
    assert.match(await editorText(page), /collatz/);
    await pasteByKey(fill);
    await page.locator(".symbol-button", { hasText: "fill" }).waitFor();
    assert.equal(await editorText(page), fill);
  },
);

pageTest("files open by picker, whatever their encoding, and by drop", async (page) => {
  const buffer = Buffer.from(`\ufeff${fill.replaceAll("\n", "\r\n")}`, "utf16le");
  await page.locator(".header input[type=file]").setInputFiles({ name: "<b>fill.ptx", mimeType: "text/plain", buffer });
  await page.getByText("<b>fill.ptx").waitFor();
  assert.equal(await editorText(page), fill);
  await page.evaluate(
    (text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "dropped.ptx"));
      document
        .querySelector(".cm-content")
        .dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    kernel("dropped", STORE),
  );
  await page.locator(".symbol-button", { hasText: "dropped" }).waitFor();
  assert.equal(await editorText(page), kernel("dropped", STORE));
});

pageTest("a mistake is marked as it is typed, and goes when it is mended", async (page) => {
  await clickLine(page, "mov.u32 %r7, 0;");
  await page.keyboard.insertText("\nadd.s32 %r7, %r70, 1;");
  assert.match(await page.locator(".problems li").innerText(), /%r70/);
  assert.equal(await page.locator(".cm-lintRange-error").innerText(), "%r70");
  await page.keyboard.press("ControlOrMeta+z");
  await page.locator(".problems").waitFor({ state: "detached" });
});

pageTest("an empty paste and half a kernel get a message, and the text stays", async (page) => {
  const example = await editorText(page);
  await sendPaste(page, " \n");
  assert.match(await page.locator(".notice").innerText(), /no text on the clipboard/);
  assert.equal(await editorText(page), example);
  const half = fill.slice(0, fill.indexOf("%rd1, %rd2"));
  await paste(page, half);
  await page.locator(".problems .tag.error").first().waitFor();
  assert.equal((await editorText(page)).trim(), half.trim());
  await page.locator(".cfg-node").first().waitFor();
});

pageTest("CUDA source gets a command and a link that holds it", async (page) => {
  const source = "__global__ void fill(int* out) { out[threadIdx.x] = 1; } // é\n";
  await paste(page, source);
  await page.getByText(/^nvcc -ptx/).waitFor();
  await page.locator(".cm-content .t-nb", { hasText: "threadIdx" }).waitFor();
  const address = await page.getByRole("link", { name: /Compiler Explorer/ }).getAttribute("href");
  const state = JSON.parse(inflateSync(Buffer.from(address.split("/clientstate/")[1], "base64")));
  assert.equal(state.sessions[0].source, source);
});

pageTest("SASS is named for what it is", async (page) => {
  await paste(
    page,
    "/*0000*/  MOV R1, c[0x0][0x28] ;\n/*0010*/  S2R R0, SR_TID.X ;\n/*0020*/  IMAD R0, R0, R2, RZ ;\n/*0030*/  EXIT ;\n",
  );
  assert.match(await page.locator(".guidance .message").innerText(), /SASS/);
});

pageTest("the five samples open as they are", { skip }, async (page) => {
  for (const [file, kind] of [
    ["cycles-build", /Build log/],
    ["damage-utils", /PTX \d/],
    ["cuda-header", /CUDA source/],
    ["optix5-half-convert", /PTX \d/],
    ["optix7-path-escape", /PTX \d/],
  ]) {
    await paste(page, corpus(`samples/${file}.txt`));
    assert.match(await page.locator(".recognised").innerText(), kind, file);
    if (String(kind).includes("PTX")) assert.equal(await page.locator(".problems .tag.error").count(), 0, file);
  }
  await page.locator(".graph-summary", { hasText: "11 loops" }).waitFor();
  await page.locator(".symbol-button").click();
  await page.getByRole("combobox", { name: /Search kernels/ }).fill("closest");
  await page.keyboard.press("Enter");
  await page.locator(".graph-summary", { hasText: /^1 block/ }).waitFor();
});
