import assert from "node:assert/strict";
import { press, says } from "./support/debugging.mjs";
import { assertAccessible, pageTest, paste } from "./support/suite.mjs";

/** Each thread reads an index, and stores its own number there. */
const scatter = (store) => `.version 8.0
.target sm_80
.address_size 64
.visible .entry scatter(.param .u64 to, .param .u64 out)
{
  .reg .b32 %r<4>;
  .reg .b64 %rd<4>;
  .local .u32 few[8];
  ld.param.u64 %rd1, [to];
  ld.param.u64 %rd2, [out];
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd1, %r1, 4, %rd1;
  ld.global.u32 %r2, [%rd1];
  ${store}
  ret;
}
`;

pageTest("what rests on guessed data is a doubt, with its condition", async (page) => {
  const doubts = page.getByRole("list", { name: "Doubts" });
  await paste(page, scatter("mad.wide.u32 %rd2, %r2, 4, %rd2; st.global.u32 [%rd2], %r1;"));
  await press(page, "Run");
  await says(page, "1 doubt");
  await doubts.getByText("races unless to holds no number twice").waitFor();
  await page.locator(".review").getByText("No findings on a guessed launch.").waitFor();
  await assertAccessible(page);

  await paste(
    page,
    scatter("mov.u64 %rd3, few; mad.wide.u32 %rd3, %r2, 4, %rd3; st.local.u32 [%rd3], 1; st.global.u32 [%rd2], 1;"),
  );
  await press(page, "Run");
  await doubts.getByText("goes out of bounds unless to holds smaller numbers").waitFor();
  await doubts.getByRole("button", { name: "Run the launch that shows it" }).click();
  await says(page, "1 finding");
  assert.equal(await doubts.count(), 0);
});
