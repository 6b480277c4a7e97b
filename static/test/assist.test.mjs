import assert from "node:assert/strict";
import { assertAccessible, clickLine, editorText, pageTest, paste } from "./support/suite.mjs";

const KERNEL = `.version 8.0
.target sm_80
.address_size 64
.visible .entry count(.param .u32 n) {
.reg .pred %p; .reg .b32 %sum, %left;
ld.param.u32 %left, [n];
mov.u32 %sum, 0;
AGAIN:
add.u32 %sum,%sum,%left;
sub.u32 %left, %left, 1;
setp.ne.u32 %p, %left, 0;
@%p bra AGAIN;
ret;
}
`;

function cursorAt(page, text) {
  return page.locator(".cm-selected-line", { hasText: text }).waitFor();
}

pageTest("an instruction is completed word by word", async (page) => {
  await paste(page, KERNEL);
  await clickLine(page, "mov.u32");
  await page.keyboard.press("Enter");
  for (const [typed, offered] of [
    ["pop", "popc"],
    [".b3", ".b32"],
    [" %s", "%sum"],
    [", %le", "%left"],
  ]) {
    await page.keyboard.type(typed);
    await page.getByRole("option", { selected: true }).filter({ hasText: offered }).waitFor();
    if (typed === "pop") await assertAccessible(page);
    // The list ignores keys for a moment after it opens.
    await page.waitForTimeout(200);
    await page.keyboard.press("Tab");
  }
  assert.match(await editorText(page), /\npopc\.b32 %sum, %left\nAGAIN:/);

  await clickLine(page, "popc.b32");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("s");
  await page.getByRole("option").filter({ hasText: "%sum" }).click();
  assert.match(await editorText(page), /\npopc\.b32 %sum, %sum\nAGAIN:/);
});

pageTest("every use of a register is lit, and keys move between them", async (page) => {
  await paste(page, KERNEL);
  await clickLine(page, "add.u32");
  await page.keyboard.press("ArrowLeft");
  await page.getByText("2 writes, 3 reads").waitFor();
  assert.deepEqual(await page.locator(".use").allTextContents(), Array(6).fill("%left"));
  assert.equal(await page.locator(".use-written").count(), 2);
  await assertAccessible(page);
  await page.keyboard.press("F7");
  await cursorAt(page, "sub.u32");
  await page.keyboard.press("F12");
  await cursorAt(page, "ld.param.u32");
  await page.keyboard.type("x");
  await page.locator(".uses-bar").waitFor({ state: "detached" });
});

pageTest("Ctrl+click follows a branch to its label", async (page) => {
  await paste(page, KERNEL);
  await page
    .locator(".cm-line", { hasText: "bra" })
    .getByText("AGAIN", { exact: true })
    .click({ modifiers: ["ControlOrMeta"] });
  await cursorAt(page, "AGAIN:");
});

pageTest("a label's code folds and unfolds", async (page) => {
  await paste(page, KERNEL);
  const markers = page.locator(".cm-foldGutter [title='Fold line']");
  await markers.nth(1).click();
  await page.getByText("… 5 lines").waitFor();
  assert.equal(await page.locator(".cm-line", { hasText: "setp" }).count(), 0);
  await page.getByText("… 5 lines").click();
  await page.locator(".cm-line", { hasText: "setp" }).waitFor();
  assert.equal(await editorText(page), KERNEL);
});

pageTest("Format keeps the cursor with its code, and is undone in one step", async (page) => {
  await paste(page, KERNEL);
  await clickLine(page, "sub.u32");
  await page.keyboard.press("Shift+Alt+F");
  await page.getByText("Formatted the PTX.").waitFor();
  assert.match(await editorText(page), /\nAGAIN:\n {4}add\.u32 +%sum, %sum, %left;\n/);
  await cursorAt(page, "sub.u32");
  await page.keyboard.press("ControlOrMeta+z");
  assert.equal(await editorText(page), KERNEL);
});

pageTest("a wrapped paste is offered formatted", async (page) => {
  await paste(page, `Why is this slow?\n\n${KERNEL.replace(/^(?=.)/gm, "> ")}`);
  await page.locator(".set-aside").getByRole("button", { name: "Format" }).click();
  await page.getByText("Formatted the PTX.").waitFor();
  assert.match(await editorText(page), /^\.version 8\.0\n[^>]*\n {4}ret;\n\}\n$/);
  await page.getByRole("button", { name: "Undo" }).click();
  assert.equal(await editorText(page), KERNEL);
});
