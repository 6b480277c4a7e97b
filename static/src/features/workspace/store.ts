// The workspaces that this browser keeps. A text lies apart from its entry, since it is large and changes less often.

import type { Workspace } from "../../shell/document";

export interface Entry extends Pick<Workspace, "title" | "state"> {
  id: string;
  /** Changes with each save, so a tab can tell that another has written here. */
  revision: string;
  savedAt: number;
  /** The kernel's name or the kind of text, for the list. */
  subject: string;
  /** Whether the user has changed it. Only entries that they have not are ever dropped. */
  changed: boolean;
}

type Texts = Pick<Workspace, "text" | "original" | "setAside">;

/** Where this tab notes the entry that it has open, for a reload. */
export const TAB_ENTRY = "warpglass.1.entry";
const UNCHANGED_KEPT = 20;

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

/** The newest first. */
export async function listEntries(): Promise<Entry[]> {
  const entries = await transact("readonly", (store) => result<Entry[]>(store.getAll()));
  return entries.sort((a, b) => b.savedAt - a.savedAt);
}

export function load(id: string): Promise<Workspace | undefined> {
  return transact("readonly", async (entries, texts) => {
    const [entry, content] = await Promise.all([result<Entry | undefined>(entries.get(id)), result<Texts>(texts.get(id))]);
    return (
      entry && {
        ...content,
        title: entry.title,
        state: entry.state,
        stored: { id, revision: entry.revision, changed: entry.changed },
      }
    );
  });
}

export function remove(id: string): Promise<void> {
  return transact("readwrite", async (entries, texts) => {
    entries.delete(id);
    texts.delete(id);
  });
}

function newId(): string {
  return crypto.getRandomValues(new BigUint64Array(1)).join();
}

/**
 * Saves over the entry of that id and revision. If there is none, perhaps because another tab has
 * saved there since, it makes a new one. Texts are asked for only when they must be written.
 */
export async function save(draft: Omit<Entry, "savedAt">, textsChanged: boolean, content: () => Texts): Promise<Entry> {
  const entry = await transact("readwrite", async (entries, texts) => {
    const ours = (await result<Entry | undefined>(entries.get(draft.id)))?.revision === draft.revision;
    const next = { ...draft, id: ours ? draft.id : newId(), revision: newId(), savedAt: Date.now() };
    entries.put(next);
    // A reload may come between the write and the news of it.
    sessionStorage.setItem(TAB_ENTRY, next.id);
    if (textsChanged || !ours) texts.put(content(), next.id);
    return next;
  });
  if (entry.id !== draft.id) {
    for (const { id } of (await listEntries()).filter(({ changed }) => !changed).slice(UNCHANGED_KEPT)) await remove(id);
  }
  return entry;
}
