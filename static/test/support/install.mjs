// Installs Playwright's Chromium on a machine that has none.

import { execFileSync } from "node:child_process";
import { findChromium } from "./browser.mjs";

if (!findChromium()) execFileSync("npx", ["playwright-core", "install", "chromium"], { stdio: "inherit" });
