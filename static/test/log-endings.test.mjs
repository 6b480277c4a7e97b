import { kernel } from "./support/logs.mjs";
import { pageTest, paste } from "./support/suite.mjs";

const good = kernel("_Z5shadePf", 72);

for (const [name, log, tone, text] of [
  ["a killed build has failed", `${good}Killed\n`, "error", "The build failed: Killed"],
  ["a linker's line is shown", `${good}a.o:(.text+0x1f): undefined reference to \`_Z1fv'\n`, "error", "reference to `f()'"],
  ["a cut log is not called good", `${good}ptxas info    : Compiling entry function 'b' for 'sm_80'\n`, "warning", "breaks off"],
]) {
  pageTest(name, async (page) => {
    await paste(page, log);
    await page.locator(`.log-verdict.${tone}`, { hasText: text }).waitFor();
  });
}

pageTest("a lone line of usage gets its figures", async (page) => {
  await paste(page, "Used 72 registers");
  await page.locator(".log-functions").waitFor();
  await page.locator(".log-functions tbody", { hasText: "72" }).waitFor();
});
