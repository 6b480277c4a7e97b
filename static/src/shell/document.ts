// Opens texts, and keeps the engine's copy of the open one in step with the editor.

import { EditorView } from "@codemirror/view";
import { batch, signal } from "@preact/signals";
import { addEditorExtension, editorText, loadEditor } from "./editor";
import { colours } from "./editorColours";
import { call, callText, crash, messageOf } from "./engine";
import { notify } from "./notices";
import { goTo } from "./route";
import { restoreState, type SavedState, savedState } from "./saved";
import { openings, type Summary, summary } from "./summary";

/** A text with everything that the user did to it. */
export interface Workspace {
  title: string;
  text: string;
  /** What was pasted, if the text is that without its wrapping. */
  original?: string;
  setAside?: string[];
  state: SavedState;
  /** Its place in the browser's store, filled in when it is first saved. */
  stored?: { id: string; revision: string; changed: boolean };
}

export type Origin = Pick<Workspace, "title" | "original" | "setAside"> & Required<Pick<Workspace, "stored">>;

export interface OpenOptions {
  /** A file's or an example's name. */
  title?: string;
  /** Values for saved signals. */
  state?: SavedState;
  /** Stay on the page that is showing, rather than go to the explorer. */
  stay?: boolean;
}

const REMEMBERED = 10;

export const origin = signal<Origin>({ title: "", stored: unstored() });
/** Counts edits, which the engine may not have read yet. */
export const edits = signal(0);
/** What the open text replaced, the latest last. */
export const replaced = signal<Workspace[]>([]);

let queue: Promise<unknown> = Promise.resolve();
let unread = false;
let readingTime = 0;
let timer: number | undefined;

function unstored(): Origin["stored"] {
  return { id: "", revision: "", changed: false };
}

/** Opening takes several calls, between which no edit may reach the engine. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

export function currentWorkspace(): Workspace {
  return { ...origin.value, text: editorText(), state: savedState() };
}

/** Resolves once the engine has read every edit so far. */
export function textRead(): Promise<void> {
  return inTurn(async () => {
    if (!unread) return;
    unread = false;
    const start = performance.now();
    const read = await call<Summary>("open", {}, editorText());
    readingTime = performance.now() - start;
    summary.value = read;
  }).catch((error) => notify(messageOf(error)));
}

function show({ text, state, ...from }: Workspace, read: Summary, history: Workspace[]): void {
  unread = false;
  batch(() => {
    replaced.value = history.slice(-REMEMBERED);
    origin.value = { stored: unstored(), ...from };
    summary.value = read;
    restoreState(state);
    openings.value++;
  });
  // By now the graph has been asked for, so the engine lays it out while the editor fills.
  loadEditor(text);
}

function withCurrent(): Workspace[] {
  return summary.peek() ? [...replaced.peek(), currentWorkspace()] : [];
}

async function succeeds(opening: Promise<void>, stay?: boolean): Promise<boolean> {
  try {
    await opening;
    if (!stay) goTo("");
    return true;
  } catch (error) {
    notify(messageOf(error));
    return false;
  }
}

/** Replaces the open text, in a way that can be undone. A failure is shown to the user and gives false. */
export function openText(input: string | Uint8Array, { title = "", state = {}, stay }: OpenOptions = {}): Promise<boolean> {
  const opening = inTurn(async () => {
    const read = await call<Summary>("open", { unwrap: true }, input);
    const given = typeof input === "string" ? input : await callText("text", { original: true });
    const workspace = read.unwrapped ? { text: await callText("text"), original: given } : { text: given };
    show({ title, state, setAside: read.setAside, ...workspace }, read, withCurrent());
  });
  return succeeds(opening, stay);
}

async function reopen(workspace: Workspace, history: () => Workspace[]): Promise<void> {
  show(workspace, await call<Summary>("open", {}, workspace.text), history());
}

export function openWorkspace(workspace: Workspace, stay?: boolean): Promise<boolean> {
  return succeeds(
    inTurn(() => reopen(workspace, withCurrent)),
    stay,
  );
}

/** Opens a workspace unless something is open by then. */
export function openFirst(workspace: Workspace): Promise<boolean> {
  return succeeds(
    inTurn(async () => (openings.peek() ? undefined : reopen(workspace, () => []))),
    true,
  );
}

/** Goes back to the text that the open one replaced. */
export function undoOpening(): void {
  const earlier = replaced.peek().at(-1);
  if (earlier) void succeeds(inTurn(() => reopen(earlier, () => replaced.peek().slice(0, -1))));
}

addEditorExtension([
  colours(() => summary.peek()?.kind ?? ""),
  EditorView.updateListener.of(({ docChanged }) => {
    if (!docChanged) return;
    unread = true;
    edits.value++;
    // A text that is slow to read waits for a pause in the typing.
    clearTimeout(timer);
    timer = setTimeout(textRead, readingTime < 50 ? 0 : Math.min(readingTime, 600));
  }),
]);

crash.subscribe((error) => {
  if (!error) return;
  unread = true;
  notify(`${error.message}. Your text is still here.`, { label: "Restart", run: () => void textRead() });
});
