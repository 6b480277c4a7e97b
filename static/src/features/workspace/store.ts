// The workspaces that this browser keeps. A text lies apart from its entry, since it is large and changes less often.

import type { Stored, Workspace } from "../../shell/document";

/** Entries from before `site` and `owner` were noted lack them. */
export interface Entry extends Pick<Workspace, "title" | "state" | "owner">, Omit<Stored, "written"> {
  site?: string;
  /** For the list: the kernel's name or the kind of text, and its size. */
  subject: string;
  size?: string;
}

export type Texts = Pick<Workspace, "text" | "original" | "setAside">;

/** Courses on one host share the browser's storage. */
export const SITE = new URL(".", location.href).pathname;
const PASSING_KEPT = 10;

function result<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

let database: Promise<IDBDatabase> | undefined;

function connect(): Promise<IDBDatabase> {
  const request = indexedDB.open("warpglass", 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("entries", { keyPath: "id" });
    request.result.createObjectStore("texts");
  };
  return result(request);
}

async function transact<T>(
  mode: IDBTransactionMode,
  work: (entries: IDBObjectStore, texts: IDBObjectStore) => Promise<T>,
): Promise<T> {
  database ??= connect();
  const transaction = (await database).transaction(["entries", "texts"], mode);
  const done = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return (await Promise.all([work(transaction.objectStore("entries"), transaction.objectStore("texts")), done]))[0];
}

/** What the site gave and the user has not changed can be had again, and is kept only for reloads. */
export function isPassing({ owner, changed }: Entry): boolean {
  return owner === "site" && !changed;
}

/** This site's entries, the newest first. */
export async function listEntries(): Promise<Entry[]> {
  const entries = await transact("readonly", (store) => result<Entry[]>(store.getAll()));
  return entries.filter(({ site = SITE }) => site === SITE).sort((a, b) => b.savedAt - a.savedAt);
}

type Kept = [Entry | undefined, Texts];

function read(id: string, entries: IDBObjectStore, texts: IDBObjectStore): Promise<Kept> {
  return Promise.all([result(entries.get(id)), result(texts.get(id))]);
}

export async function load(id: string): Promise<Workspace | undefined> {
  const [entry, texts] = await transact("readonly", (...stores) => read(id, ...stores));
  if (!entry) return undefined;
  const { title, state, owner, revision, savedAt, changed, lastEdit } = entry;
  return { ...texts, title, state, owner, stored: { id, revision, written: revision, savedAt, changed, lastEdit } };
}

/** Gives what it has removed. */
export function remove(id: string): Promise<Kept> {
  return transact("readwrite", async (entries, texts) => {
    const kept = await read(id, entries, texts);
    entries.delete(id);
    texts.delete(id);
    return kept;
  });
}

/** A revision is a writer's name and a count. */
function follows(revision: string, earlier: string): boolean {
  const [[writer, count], [otherWriter, otherCount]] = [revision.split("."), earlier.split(".")];
  return writer === otherWriter && Number(count) >= Number(otherCount);
}

/**
 * Saves an entry that was last read or written as revision `base`, and gives its id. Work never goes over what
 * another tab has saved since, or what may be another site's: it becomes a new entry. A mere change of view is
 * then dropped, so that it hides nothing. Texts are asked for only when they must be written.
 */
export async function save(entry: Entry, base: string, content: () => Texts, textChanged = true): Promise<string> {
  const id = await transact("readwrite", async (entries, texts) => {
    const kept = await result<Entry | undefined>(entries.get(entry.id));
    if (kept && entry.revision === base) {
      const viewed = kept.site ? { ...entry, savedAt: Math.max(entry.savedAt, kept.savedAt) } : { ...kept, state: entry.state };
      if (kept.revision === base) entries.put(viewed);
      return entry.id;
    }
    const ours = kept?.site && (kept.revision === base || follows(entry.revision, kept.revision));
    const id = kept && !ours ? entry.revision : entry.id;
    entries.put({ ...entry, id });
    if (textChanged || !ours) texts.put(content(), id);
    return id;
  });
  if (!base) for (const old of (await listEntries()).filter(isPassing).slice(PASSING_KEPT)) await remove(old.id);
  return id;
}
