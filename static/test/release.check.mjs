// Uses what people download, away from the checkout. Needs "make dist", Linux on x86-64, tar and git.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium, openPage, root, serve } from "./support/browser.mjs";
import { runKernel } from "./support/flow.mjs";

const MODULE = "github.com/warpglass/warpglass";

function scratch(t) {
  const dir = mkdtempSync(join(tmpdir(), "warpglass-release"));
  t.after(() => rmSync(dir, { recursive: true }));
  return dir;
}

function run(cwd, env, program, ...args) {
  return execFileSync(program, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8" }).trim();
}

async function servesAndRuns(t, options) {
  const server = await serve(options);
  const browser = await launchChromium();
  t.after(() => Promise.all([browser.close(), server.stop()]));
  await runKernel(await openPage(browser, server.url));
}

for (const flavour of ["linux-amd64", "linux-amd64-static"]) {
  test(`the ${flavour} archive serves the page with neither Go nor Node`, async (t) => {
    const [cwd, archive] = [scratch(t), readdirSync(join(root, "dist")).find((name) => name.endsWith(`${flavour}.tar.gz`))];
    run(cwd, {}, "tar", "--strip-components=1", "-xzf", join(root, "dist", archive));
    const binary = join(cwd, "warpglass");
    assert.equal(readFileSync(binary).subarray(0, 4096).includes("ld-linux"), !flavour.endsWith("static"));
    await servesAndRuns(t, { binary, cwd, env: { PATH: "" } });
  });
}

test("go install of the module builds the page once and serves it", async (t) => {
  const [repository, cwd] = [scratch(t), scratch(t)];
  // A repository of its own, since the checkout may be shallow or have uncommitted changes.
  const git = (...args) => run(root, { GIT_DIR: repository, GIT_WORK_TREE: root }, "git", ...args);
  run(repository, {}, "git", "init", "-q", "--bare");
  git("add", "-A");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Release");
  const env = {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `url.${pathToFileURL(repository)}.insteadOf`,
    GIT_CONFIG_VALUE_0: `https://${MODULE}`,
    GOPRIVATE: MODULE,
    GOBIN: cwd,
    GOFLAGS: "",
    GOCACHE: run(root, {}, "go", "env", "GOCACHE"),
    XDG_CACHE_HOME: join(cwd, "cache"),
  };
  run(cwd, env, "go", "install", `${MODULE}@${git("rev-parse", "HEAD")}`);
  const binary = join(cwd, "warpglass");
  await servesAndRuns(t, { binary, cwd, env });
  await servesAndRuns(t, { binary, cwd, env: { ...env, PATH: "" } });
});
