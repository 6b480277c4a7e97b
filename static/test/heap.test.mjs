import { press, says } from "./support/debugging.mjs";
import { pageTest, paste } from "./support/suite.mjs";

const asking = (bytes) => `.version 8.0\n.target sm_80\n.address_size 64
.extern .func (.param .b64 p) malloc(.param .b64 n);
.visible .entry k()\n{\n.param .b64 n, p;\nst.param.b64 [n], ${bytes};\ncall.uni (p), malloc, (n);\nret;\n}\n`;

pageTest("a run tells of a malloc that found the heap full", async (page) => {
  await paste(page, asking(20_000_000));
  await press(page, "Run");
  await says(page, "malloc at line 9 returned null for 20000000 bytes");
});
