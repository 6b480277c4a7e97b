// Offers the words that can be typed at the cursor.

import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  insertCompletionText,
} from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { call } from "../../shell/engine";
import { summary } from "../../shell/summary";
import { pointOf } from "./place";

/** No statement is this long, though a line may be. */
const LONGEST = 2000;

async function complete({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> {
  const kind = summary.peek()?.kind;
  if (kind === "log" || kind === "cuda") return null;
  const line = state.doc.lineAt(pos);
  const before = state.sliceDoc(Math.max(line.from, pos - LONGEST), pos);
  const after = state.sliceDoc(pos, Math.min(line.to, pos + LONGEST));
  if (!explicit && /[\s,;]$/.test(before)) return null;
  const { typed, items } = await call("assist.complete", { ...pointOf(state, pos), before, after });
  const unwanted = typed === "" || (items.length === 1 && items[0]?.label === typed);
  const options = items.map(
    ({ replaces = 0, ...item }): Completion => ({
      ...item,
      apply: (view, _, from, to) => view.dispatch(insertCompletionText(view.state, item.label, from, to + replaces)),
    }),
  );
  return unwanted && !explicit ? null : { from: pos - typed.length, options, filter: false };
}

export const completion: Extension = [
  autocompletion({ override: [complete], icons: false, activateOnTypingDelay: 40 }),
  keymap.of([{ key: "Tab", run: acceptCompletion }]),
];
