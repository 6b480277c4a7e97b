// Opens texts, and keeps the engine's copy of the open one in step with the editor.

import { EditorView } from "@codemirror/view";
import { batch, signal } from "@preact/signals";
import type { Summary } from "go/page";
import { addEditorExtension, editorText, loadEditor } from "./editor";
import { colours } from "./editorColours";
import { call, callText, crash, messageOf, unwrappedText, withPriority } from "./engine";
import { type Revert, record } from "./history";
import { notice, notify } from "./notices";
import { goTo } from "./route";
import { restoreState, type SavedState, savedState } from "./saved";
import { openings, summary } from "./summary";

/** A workspace's place in the browser's store. */
export interface Stored {
  id: string;
  /** Another after each change of the text or the work, so that a tab can tell when another has written here. */
  revision: string;
  /** The revision that this tab last read or wrote. */
  written: string;
  /** When it was last changed or chosen. */
  savedAt: number;
  changed: boolean;
  /** The line that was last edited. */
  lastEdit?: string;
}

/** A text with everything that the user did to it. */
export interface Workspace {
  title: string;
  text: string;
  /** What was pasted, if the text is that without its wrapping. */
  original?: string;
  setAside?: string[];
  state: SavedState;
  /** Who it came from: the user, the site (a lesson, an example, a served file), or another's link or workspace file. */
  owner?: "user" | "site" | "other";
  stored?: Stored;
}

export type Origin = Omit<Workspace, "text" | "state"> & { stored: Stored };

export interface OpenOptions {
  /** A file's or an example's name. */
  title?: string;
  /** Values for saved signals. */
  state?: SavedState;
  owner?: Workspace["owner"];
  /** Gives what it takes over from the open text. The engine has read the new one, and the page still shows the old. */
  inherit?(read: Summary): Promise<Partial<Workspace>>;
  /** Stay on the page that is showing, rather than go to the explorer. */
  stay?: boolean;
}

const REMEMBERED = 10;
/** Characters of text for each millisecond that an edit waits before the engine reads it. */
const PACE = 2000;

export const origin = signal<Origin>({ title: "", stored: unstored() });
/** Counts edits, which the engine may not have read yet. */
export const edits = signal(0);
/** Counts the edited texts that were sent to the engine. A call made as it changes is answered for the new one. */
export const rereadings = signal(0);
/** What the open text replaced, the latest last. */
export const replaced = signal<Workspace[]>([]);

/** A text that the engine has read, for the moment before the editor has it. */
export const arriving = signal<string | undefined>(undefined);

let queue: Promise<unknown> = Promise.resolve();
let unread = false;
let timer: number | undefined;

function unstored(): Stored {
  return { id: "", revision: "", written: "", savedAt: 0, changed: false };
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
    const reading = call("open", {}, editorText());
    rereadings.value++;
    summary.value = await reading;
  }).catch((error) => notify(messageOf(error)));
}

/** Shows a text that the engine has read. It gives the way back. */
function show({ text, state, stored = unstored(), ...from }: Workspace, read: Summary, earlier: Workspace[]): Revert {
  const [left, leftEarlier] = [currentWorkspace(), replaced.peek()];
  unread = false;
  batch(() => {
    if (openings.peek()) notice.value = undefined;
    replaced.value = earlier.slice(-REMEMBERED);
    origin.value = { ...from, stored };
    summary.value = read;
    restoreState(state);
    openings.value++;
  });
  // The graph or the log's report is asked for first, so that the engine works while the editor fills.
  arriving.value = text;
  loadEditor(text);
  arriving.value = undefined;
  return () => {
    goTo("");
    return inTurn(async () => show(left, await readAsItIs(left), leftEarlier));
  };
}

function readAsItIs({ text }: Workspace): Promise<Summary> {
  return call("open", {}, text);
}

/** Shows a text as a step of the history. */
function replace(workspace: Workspace, read: Summary, earlier = [...replaced.peek(), currentWorkspace()]): void {
  const first = !openings.peek();
  const revert = show(workspace, read, first ? [] : earlier);
  if (!first) record({ revert, what: "the opening of another text" });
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
export function openText(input: string | Uint8Array, options: OpenOptions = {}): Promise<boolean> {
  const { title = "", state = {}, owner = "user", inherit, stay } = options;
  const opening = inTurn(async () => {
    const read = await call("open", { unwrap: true }, input);
    const given = typeof input === "string" ? input : await callText("text", { original: true });
    const texts = read.unwrapped ? { text: await unwrappedText(), original: given } : { text: given };
    const inherited = await inherit?.(read).catch(reportError);
    replace({ title, state, owner, setAside: read.setAside, ...texts, ...inherited }, read);
  });
  return succeeds(opening, stay);
}

export function openWorkspace(workspace: Workspace, stay?: boolean, earlier?: Workspace[]): Promise<boolean> {
  const opening = inTurn(async () => replace(workspace, await readAsItIs(workspace), earlier));
  return succeeds(opening, stay);
}

/** Opens a workspace unless something is open by then. Given its summary, it shows before the engine has read it. */
export function openFirst(workspace: Workspace, known?: Summary): Promise<boolean> {
  const opening = inTurn(async () => {
    if (openings.peek()) return;
    const reading = withPriority((ask) => ask("open", {}, workspace.text));
    replace(workspace, known ?? (await reading));
    await reading;
  });
  return succeeds(opening, true);
}

/** Goes back to the text that the open one replaced. */
export function openReplaced(): void {
  const earlier = replaced.peek().at(-1);
  if (earlier) void openWorkspace(earlier, false, replaced.peek().slice(0, -1));
}

addEditorExtension([
  colours(() => summary.peek()?.kind ?? "unknown"),
  EditorView.updateListener.of(({ docChanged, state }) => {
    if (!docChanged) return;
    unread = true;
    edits.value++;
    // A text that is slow to read waits for a pause in the typing.
    clearTimeout(timer);
    const pause = state.doc.length / PACE;
    if (pause < 50) void textRead();
    else timer = setTimeout(textRead, Math.min(pause, 600));
  }),
]);

crash.subscribe((error) => {
  if (!error) return;
  unread = true;
  notify(`${error.message}. Your text is still here.`, { label: "Restart", run: () => void textRead() });
});
