// Keeps the open workspace in the browser's store as it changes.

import { effect, untracked } from "@preact/signals";
import { edits, origin } from "../../shell/document";
import { editor, loadings } from "../../shell/editor";
import { messageOf } from "../../shell/engine";
import { readableName } from "../../shell/names";
import { notify } from "../../shell/notices";
import { type SavedState, savedState } from "../../shell/saved";
import { currentSymbol } from "../../shell/selection";
import { summary } from "../../shell/summary";
import { save, TAB_ENTRY } from "./store";

/** Characters written per millisecond of waiting: a large text is saved only in a pause. */
const PACE = 2000;

/** The state without the selection, which is no work of the user's. */
function work({ line: _line, function: _function, panel: _panel, ...rest }: SavedState): string {
  return JSON.stringify(rest);
}

let queue = Promise.resolve();
let pending: (() => void) | undefined;
let timer: number | undefined;
let warned = false;

function flush(): void {
  clearTimeout(timer);
  pending?.();
  pending = undefined;
}

function warn(error: unknown): void {
  if (!warned) notify(`This browser could not keep your work (${messageOf(error)}). Save it as a file under Share.`);
  warned = true;
}

/** Follows one opened text. `passing` says that it is not worth keeping until it is changed. */
function follow(passing: boolean): () => void {
  const { title, original, setAside, stored } = origin.peek();
  const [firstEdits, firstWork] = [edits.peek(), work(savedState())];
  let savedEdits = firstEdits;
  let opening = true;
  const stop = effect(() => {
    const [state, edited, { doc }] = [savedState(), edits.value, editor.state];
    if (origin.peek().stored !== stored) return;
    stored.changed ||= edited !== firstEdits || work(state) !== firstWork;
    const alreadyKept = opening && stored.id !== "";
    opening = false;
    if (alreadyKept) sessionStorage.setItem(TAB_ENTRY, stored.id);
    if (alreadyKept || (passing && !stored.changed)) return;
    const name = currentSymbol.peek()?.name;
    const kind = { ptx: "PTX", log: "Build log", cuda: "CUDA source", unknown: "Text" }[summary.peek()?.kind ?? "unknown"];
    async function write(): Promise<void> {
      const draft = { ...stored, title, state, subject: name ? readableName(name).short : kind };
      const { id, revision } = await save(draft, edited !== savedEdits, () => ({ text: doc.toString(), original, setAside }));
      Object.assign(stored, { id, revision });
      savedEdits = edited;
    }
    pending = () => {
      queue = queue.then(write).catch(warn);
    };
    clearTimeout(timer);
    timer = setTimeout(flush, edited === savedEdits && stored.id ? 50 : Math.min(doc.length / PACE, 2000));
  });
  return () => {
    stop();
    flush();
  };
}

export function startSaving(isPassing: (title: string) => boolean): void {
  effect(() => (loadings.value ? untracked(() => follow(isPassing(origin.value.title))) : undefined));
  document.addEventListener("visibilitychange", flush);
}
