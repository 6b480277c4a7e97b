// Drives an installed Firefox over WebDriver BiDi. Playwright needs commands that the ESR release lacks.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "./browser.mjs";

const CONTROL = "\ue009";

async function connect(child) {
  for await (const line of createInterface(child.stderr)) {
    const address = line.match(/ws:\S+/)?.[0];
    if (!address) continue;
    const socket = new WebSocket(`${address}/session`);
    await once(socket, "open");
    return socket;
  }
  throw new Error("Firefox printed no address");
}

export async function startFirefox(t) {
  const program = process.env.FIREFOX ?? findProgram("firefox-esr", "firefox");
  assert.ok(program, "install firefox-esr, or set FIREFOX");
  const profile = mkdtempSync(join(tmpdir(), "warpglass-firefox"));
  const child = spawn(program, ["--headless", "--profile", profile, "--remote-debugging-port=0"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  t.after(async () => {
    if (child.kill()) await once(child, "exit");
    rmSync(profile, { recursive: true, maxRetries: 10 });
  });
  const socket = await connect(child);
  child.stderr.resume();
  const [waiting, faults] = [[], []];
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.params?.type === "javascript" && message.params.level === "error") faults.push(message.params.text);
    waiting[message.id]?.(message);
  };
  async function send(method, params) {
    const reply = await new Promise((resolve) => socket.send(JSON.stringify({ id: waiting.push(resolve) - 1, method, params })));
    assert.equal(reply.type, "success", `${method}: ${reply.message}`);
    return reply.result;
  }
  await send("session.new", { capabilities: {} });
  await send("session.subscribe", { events: ["log.entryAdded"] });

  async function openTab(url) {
    const { context } = await send("browsingContext.create", { type: "tab" });
    await send("browsingContext.setViewport", { context, viewport: { width: 1280, height: 800 } });
    await send("browsingContext.navigate", { context, url, wait: "complete" });
    const act = (type, actions) => send("input.performActions", { context, actions: [{ type, id: type, actions }] });
    async function evaluate(script, ...args) {
      const expression = `(${script})(...${JSON.stringify(args)})`;
      return (await send("script.evaluate", { expression, target: { context }, awaitPromise: true })).result;
    }
    async function find(selector, text = "") {
      const search = (selector, text) => [...document.querySelectorAll(selector)].find((node) => node.textContent.includes(text));
      for (let tries = 0; tries < 600; tries++) {
        const { sharedId } = await evaluate(search, selector, text);
        if (sharedId) return { type: "element", element: { sharedId } };
        await sleep(100);
      }
      throw new Error(`no ${selector} says "${text}"; errors: ${faults}`);
    }
    return {
      evaluate: async (...call) => (await evaluate(...call)).value,
      find,
      click: async (...query) =>
        act("pointer", [
          { type: "pointerMove", x: 0, y: 0, origin: await find(...query) },
          { type: "pointerDown", button: 0 },
          { type: "pointerUp", button: 0 },
        ]),
      pressControl: (key) =>
        act(
          "key",
          ["keyDown", "keyUp"].flatMap((type) => [CONTROL, key].map((value) => ({ type, value }))),
        ),
      screenshot: async () => Buffer.from((await send("browsingContext.captureScreenshot", { context })).data, "base64"),
    };
  }
  return { openTab, faults };
}
