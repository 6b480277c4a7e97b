import assert from "node:assert/strict";
import { button, openTab } from "./support/debugging.mjs";
import { kernel, SCALE, STORE } from "./support/kernels.mjs";
import { clickLine, editorText, pageTest, paste } from "./support/suite.mjs";
import { eventually, pasteByKey, redo, reloaded, textIs, undo } from "./support/work.mjs";

const fill = kernel("fill", STORE);
const marks = (page) => page.locator(".debugger-breakpoint").count();

pageTest("undo and redo pass through edits and openings in order, with the focus on the graph", async (page) => {
  const example = await editorText(page);
  await paste(page, fill);
  await clickLine(page, "ret;");
  await page.keyboard.insertText(" // mine");
  const edited = fill.replace("ret;", "ret; // mine");
  await paste(page, SCALE);
  await page.locator(".graph-stage").click({ position: { x: 10, y: 200 } });
  for (const [move, text] of [
    [undo, edited],
    [undo, fill],
    [undo, example],
    [redo, fill],
    [redo, edited],
    [redo, SCALE],
    [undo, edited],
  ]) {
    await move(page);
    await textIs(page, text);
  }
  assert.equal(await reloaded(page), edited);
});

pageTest("a burst of typing is one step, and typing elsewhere another", async (page) => {
  await paste(page, fill);
  await page.clock.setFixedTime(0);
  await clickLine(page, "ret;");
  await page.keyboard.type(" // one");
  await clickLine(page, ".target");
  await page.keyboard.type(" // two");
  await undo(page);
  await textIs(page, fill.replace("ret;", "ret; // one"));
  await undo(page);
  await textIs(page, fill);
});

pageTest("Format is undone from its button, and its notice goes with it", async (page) => {
  await paste(page, fill);
  const notice = page.getByText("Formatted the PTX");
  await button(page, "Format").click();
  await notice.waitFor();
  const formatted = await editorText(page);
  await undo(page);
  await textIs(page, fill);
  await notice.waitFor({ state: "detached" });
  await redo(page);
  await textIs(page, formatted);
});

pageTest("the notice of Format does not outlive its text", async (page) => {
  await paste(page, fill);
  await button(page, "Format").click();
  await page.getByText("Formatted the PTX").waitFor();
  await paste(page, SCALE);
  assert.equal(await page.locator(".notice").count(), 0);
});

pageTest("a paste over all of the text is undone from the editor", async (page) => {
  await paste(page, fill);
  await clickLine(page, "ret;");
  await page.keyboard.press("ControlOrMeta+a");
  await pasteByKey(page, SCALE);
  await textIs(page, SCALE);
  await undo(page);
  await textIs(page, fill);
  await redo(page);
  await textIs(page, SCALE);
});

pageTest("breakpoints and the launch are steps too, and a deleted line comes back with its breakpoint", async (page) => {
  await paste(page, fill);
  await openTab(page, "Launch");
  const tag = () => page.locator(".launch-summary .tag").innerText();
  await button(page, "File").click();
  await eventually(page, tag, "inferred");
  await page.getByLabel("Launch file").press("End");
  await page.keyboard.type("   ");
  await eventually(page, tag, "edited");
  await clickLine(page, "st.global");
  await page.keyboard.press("F9");
  await eventually(page, () => marks(page), 1);
  await page.keyboard.press("ControlOrMeta+Shift+k");
  await eventually(page, () => marks(page), 0);

  await undo(page);
  await textIs(page, fill);
  await eventually(page, () => marks(page), 1);
  await undo(page);
  await page.getByText("Undid the change to the breakpoints").waitFor();
  await eventually(page, () => marks(page), 0);
  await undo(page);
  await eventually(page, tag, "inferred");
  await button(page, "Redo").click();
  await eventually(page, tag, "edited");
  assert.equal(await editorText(page), fill);
});

pageTest("what is being typed in a search box is undone there", async (page) => {
  await paste(page, fill);
  await page.getByRole("link", { name: "Reference" }).click();
  await page.getByRole("searchbox").pressSequentially("s");
  await undo(page);
  await eventually(page, () => page.getByRole("searchbox").inputValue(), "");
  assert.equal(await editorText(page), fill);
});
