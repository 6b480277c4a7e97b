import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { kernel, loops } from "./support/kernels.mjs";
import { clickInGraph, clickLine, pageTest, paste } from "./support/suite.mjs";

const transform = (page) => page.locator(".graph-stage svg > g").getAttribute("transform");

pageTest("code and graph select each other", async (page) => {
  await clickInGraph(page, "shr.u32");
  await page.locator(".cm-selected-line", { hasText: "shr.u32" }).waitFor();
  await clickLine(page, "st.global.u32");
  await page.locator(".graph-stage [aria-live]", { hasText: "STORE, leads to DONE" }).waitFor({ state: "attached" });
});

pageTest("the graph goes to a line that was chosen before it was drawn", async (page) => {
  const text = kernel("many", loops(300));
  const line = text.split("\n").indexOf("S90:") + 2;
  await paste(page, JSON.stringify({ format: "warpglass-workspace", version: 1, text, state: { line, middle: "graph" } }));
  await page.locator(".cfg-node").getByText("S90", { exact: true }).first().waitFor();
});

pageTest("a loop folds and unfolds from the keyboard", async (page) => {
  const inside = page.locator(".cfg-node", { hasText: "shr.u32" });
  await inside.waitFor();
  await clickLine(page, "shr.u32");
  await page.locator(".graph-stage").press("l");
  await inside.waitFor({ state: "detached" });
  await page.locator(".graph-stage").press("Enter");
  await inside.waitFor();
});

pageTest("a large graph pans, zooms, fits, and jumps by its minimap", async (page) => {
  await paste(page, kernel("many", loops(90)));
  await page.locator(".graph-summary", { hasText: "30 loops" }).waitFor();
  const { x, y } = await page.locator(".graph-stage").boundingBox();
  const seen = new Set([await transform(page)]);
  for (const act of [
    async () => {
      await page.mouse.move(x + 20, y + 400);
      await page.mouse.down();
      await page.mouse.move(x + 20, y + 100, { steps: 3 });
      await page.mouse.up();
    },
    () => page.getByRole("button", { name: "Zoom in" }).click(),
    () => page.locator(".graph-minimap").click(),
    () => page.getByRole("button", { name: "Fit", exact: true }).click(),
  ]) {
    await act();
    seen.add(await transform(page));
  }
  assert.equal(seen.size, 5);
});

pageTest("the export is a whole SVG file in the page's theme", { colorScheme: "dark" }, async (page) => {
  await page.locator(".cfg-node").first().waitFor();
  const saving = page.waitForEvent("download");
  await page.locator(".graph-toolbar").getByRole("button", { name: "Export" }).click();
  const file = await saving;
  assert.equal(file.suggestedFilename(), "collatz.svg");
  const text = await readFile(await file.path(), "utf8");
  assert.match(text, /^<svg.*\.cfg-paper {\s+fill: #101419.*entry.*DONE.*<\/svg>\s*$/s);
  assert.doesNotMatch(text, /var\(|light-dark/);
});

pageTest("the selected block is brought wholly into view", async (page) => {
  const arms = ["A", "B", "C"];
  const branches = arms.map((arm) => `@%p1 bra ${arm};`);
  const bodies = arms.map((arm) => `${arm}:\nmad.lo.s32 %r1, %r1, 1234567, 7654321; // ${arm}\nret;`);
  await paste(page, kernel("wide", [...branches, "ret;", ...bodies].join("\n")));
  await page.locator(".graph-summary", { hasText: "8 blocks" }).waitFor();
  const stage = await page.locator(".graph-stage").boundingBox();
  for (const arm of [...arms, "B", "A"]) {
    await clickLine(page, `// ${arm}`);
    await page.locator(".graph-stage [aria-live]", { hasText: `${arm}, leads` }).waitFor({ state: "attached" });
    await page.waitForFunction(({ x, width }) => {
      const { left, right } = document.querySelector(".graph-selected").getBoundingClientRect();
      return left >= x - 2 && right <= x + width + 2;
    }, stage);
  }
});

pageTest("a text with no function says why, and leaves nothing of the last graph", async (page) => {
  await page.locator(".cfg-node").first().waitFor();
  await paste(page, ".version 8.0\n.target sm_80\n.address_size 64\n");
  await page.locator(".graph-message", { hasText: "template" }).waitFor();
  await page.locator(".explain", { hasText: "template" }).waitFor();
  assert.equal(await page.locator(".cfg-node").count(), 0);
  assert.equal(await page.locator(".graph-summary").innerText(), "");
  assert.ok(await page.locator(".graph-toolbar").getByRole("button", { name: "Export" }).isDisabled());
});

pageTest("after edits, folds and pans the picture is the engine's, and what did not change was kept", async (page) => {
  await page.evaluate(() => {
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (call) {
      const note = ({ data }) => {
        if (data.id === call.id) globalThis.markup = new TextDecoder().decode(data.reply);
      };
      if (call.name === "graph.markup") this.addEventListener("message", note);
      postMessage.call(this, call);
    };
  });
  const isTheEngines = (holding) =>
    page.waitForFunction((holding) => {
      const shown = document.querySelector(".cfg > g > g").cloneNode(true);
      const model = Object.assign(shown.cloneNode(), { innerHTML: globalThis.markup });
      for (const edge of shown.querySelectorAll(".graph-linked")) edge.classList.remove("graph-linked");
      return shown.textContent.includes(holding) && shown.isEqualNode(model);
    }, holding);
  await paste(page, kernel("many", loops(90)));
  await isTheEngines("S0");
  const title = await page.locator(".cfg-title").first().elementHandle();
  await clickLine(page, "S0:");
  for (const [typed, holding] of [
    [" not.b32 %r1, 771;", "771"],
    ["\n@%p1 bra NEW;\nnot.b32 %r1, 772;\nNEW:", "772"],
  ]) {
    await page.keyboard.insertText(typed);
    await isTheEngines(holding);
  }
  assert.ok(await title.evaluate(({ isConnected }) => isConnected));
  await page.getByLabel("Graph detail").selectOption("outline");
  await clickLine(page, "S25:");
  await isTheEngines("S25");
  await page.getByRole("button", { name: "Fit", exact: true }).click();
  await page.locator(".cfg-code").first().waitFor({ state: "detached" });
  await isTheEngines("");
});
