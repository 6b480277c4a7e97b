// The service worker. Each version stores its own page and assets whole, so going offline in the
// middle of an update leaves the older version working.

interface Waiting extends Event {
  waitUntil(work: Promise<unknown>): void;
}
interface Fetching extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
}

/** The build replaces this with the name of this version's folder. */
const ASSETS = "assets-draft";
const PATIENCE_MS = 2000;
const home = new URL(".", location.href).href;
const cacheName = `${home}${ASSETS}`;

async function store(): Promise<void> {
  const page = await fetch(home, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(ASSETS)) throw new Error("the site is being updated");
  const names: string[] = await (await fetch(`${ASSETS}/files.json`)).json();
  const cache = await caches.open(cacheName);
  await cache.addAll(names.map((name) => `${ASSETS}/${name}`));
  await cache.put(home, page);
}

async function dropOlderVersions(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(`${home}assets-`) && name !== cacheName);
  await Promise.all(older.map((name) => caches.delete(name)));
}

async function fetchWhole(request: Request): Promise<Response> {
  const response = await fetch(request);
  await response.clone().blob();
  return response;
}

/** The page itself comes from the host while that answers in time, so that an update shows at once. */
async function page(request: Request): Promise<Response> {
  const fresh = fetchWhole(request).catch(() => Response.error());
  const prompt = await Promise.race([fresh, new Promise<undefined>((giveUp) => setTimeout(giveUp, PATIENCE_MS))]);
  return prompt?.ok ? prompt : ((await caches.match(home, { cacheName })) ?? fresh);
}

async function asset(request: Request): Promise<Response> {
  return (await caches.match(request)) ?? fetch(request);
}

addEventListener("install", (event) => (event as Waiting).waitUntil(store()));
addEventListener("activate", (event) => (event as Waiting).waitUntil(dropOlderVersions()));
addEventListener("fetch", (event) => {
  const fetching = event as Fetching;
  const { origin, pathname } = new URL(fetching.request.url);
  const address = origin + pathname;
  if (address === home || address === `${home}index.html`) fetching.respondWith(page(fetching.request));
  else if (address.startsWith(`${home}assets-`)) fetching.respondWith(asset(fetching.request));
});
