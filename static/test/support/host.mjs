// A plain file server, as a teacher's host would be: no headers of ours, and no type for WebAssembly.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { root } from "./browser.mjs";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
const PREFIX = "/courses/gpu/";

export const builtSite = join(root, "internal/build/embedded");

/** Serves a folder under a sub-path. Set `folder` on the result to publish another, or `hanging` to answer nothing; `missing` lists failed requests. */
export async function host(folder = builtSite) {
  const site = { folder, missing: [] };
  const server = createServer(async (request, response) => {
    if (site.hanging) return;
    const path = new URL(request.url, "http://host").pathname.replace(/\/$/, "/index.html");
    const content = path.startsWith(PREFIX) && (await readFile(join(site.folder, path.slice(PREFIX.length))).catch(() => false));
    if (!content) site.missing.push(path);
    response.writeHead(content ? 200 : 404, { "Content-Type": TYPES[extname(path)] ?? "application/octet-stream" });
    response.end(content || "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.url = `http://127.0.0.1:${server.address().port}${PREFIX}`;
  site.stop = () => {
    server.close();
    server.closeAllConnections();
  };
  return site;
}
