// Lays the open PTX out as "warpglass fmt" does, in one step that can be undone.

import { isolateHistory, undo } from "@codemirror/commands";
import type { ChangeSpec } from "@codemirror/state";
import { textRead } from "../../shell/document";
import { editor } from "../../shell/editor";
import { callText, messageOf } from "../../shell/engine";
import { notify } from "../../shell/notices";

const MOST_CHANGES = 50_000;
const SPACE = /\s*/y;

function skipSpace(text: string, at: number): number {
  SPACE.lastIndex = at;
  SPACE.test(text);
  return SPACE.lastIndex;
}

/** Replaces only white space for as long as only that differs, so that the cursor and marks stay with their code. */
function changesBetween(before: string, after: string): ChangeSpec[] {
  const changes: ChangeSpec[] = [];
  let [i, j] = [0, 0];
  while (changes.length < MOST_CHANGES) {
    while (i < before.length && before[i] === after[j]) [i, j] = [i + 1, j + 1];
    const [to, end] = [skipSpace(before, i), skipSpace(after, j)];
    if (to === i && end === j) break;
    changes.push({ from: i, to, insert: after.slice(j, end) });
    [i, j] = [to, end];
  }
  return [...changes, { from: i, to: before.length, insert: after.slice(j) }];
}

export async function formatText(): Promise<void> {
  const { doc } = editor.state;
  try {
    await textRead();
    const [before, after] = [doc.toString(), await callText("assist.format")];
    if (doc !== editor.state.doc) return;
    if (before === after) return notify("The PTX is already formatted.");
    editor.dispatch({ changes: changesBetween(before, after), annotations: isolateHistory.of("full") });
    const formatted = editor.state.doc;
    notify("Formatted the PTX.", { label: "Undo", run: () => editor.state.doc === formatted && undo(editor) });
  } catch (error) {
    notify(`Nothing to format: ${messageOf(error)}`);
  }
}
