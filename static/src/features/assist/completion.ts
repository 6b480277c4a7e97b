// Offers the words that can be typed at the cursor.

import { acceptCompletion, autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { call } from "../../shell/engine";
import { summary } from "../../shell/summary";
import { pointOf } from "./place";

interface Completions {
  typed: string;
  items: { label: string; detail?: string }[];
}

/** No statement is this long, though a line may be. */
const LOOKED_BACK = 2000;

async function complete({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> {
  const kind = summary.peek()?.kind;
  if (kind === "log" || kind === "cuda") return null;
  const before = state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - LOOKED_BACK), pos);
  if (!explicit && /[\s,;]$/.test(before)) return null;
  const { typed, items } = await call<Completions>("assist.complete", { ...pointOf(state, pos), before });
  const unwanted = typed === "" || (items.length === 1 && items[0]?.label === typed);
  return unwanted && !explicit ? null : { from: pos - typed.length, options: items, filter: false };
}

export const completion: Extension = [
  autocompletion({ override: [complete], icons: false, activateOnTypingDelay: 40 }),
  keymap.of([{ key: "Tab", run: acceptCompletion }]),
];
