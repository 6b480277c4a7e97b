// Lights every use of the name at the cursor, and moves between them.

import type { Extension } from "@codemirror/state";
import { Decoration, EditorView, keymap } from "@codemirror/view";
import { effect, signal } from "@preact/signals";
import type { Point } from "go/source";
import type { PlacedSymbol as NameUses } from "go/views";
import { textRead } from "../../shell/document";
import { editor, offsetOf, revealLine } from "../../shell/editor";
import { signalDecorations } from "../../shell/editorLines";
import { call } from "../../shell/engine";
import { openings, summary } from "../../shell/summary";
import { pointOf } from "./place";

const PAUSE_MS = 60;

export const lit = signal<NameUses | undefined>(undefined);

let timer: number | undefined;

function offset({ line, column }: Point): number {
  return offsetOf(line, column);
}

/** Finds the name at the cursor, unless the cursor or the text changes first. */
async function light(): Promise<NameUses | undefined> {
  const { state } = editor;
  const found = await call("assist.symbol", pointOf(state, state.selection.main.head));
  if (editor.state.doc !== state.doc || !editor.state.selection.eq(state.selection)) return undefined;
  lit.value = found ?? undefined;
  return lit.peek();
}

function lightSoon(): void {
  clearTimeout(timer);
  if (editor.hasFocus || lit.peek()) timer = setTimeout(() => textRead().then(light), PAUSE_MS);
}

function jumpTo(point: Point | undefined): void {
  if (!point) return;
  editor.dispatch({ selection: { anchor: offset(point) } });
  revealLine(point.line);
  editor.focus();
}

export async function goToDefinition(): Promise<void> {
  await textRead();
  jumpTo((await light())?.definition);
}

/** Goes to the next use or the one before, round the ends. */
export function stepUses(step: 1 | -1): boolean {
  const uses = lit.peek()?.uses ?? [];
  const { head } = editor.state.selection.main;
  const here = uses.findLastIndex(({ from }) => offset(from) <= head);
  jumpTo(uses.at((here + step) % uses.length)?.from);
  return uses.length > 0;
}

effect(() => {
  void openings.value;
  lit.value = undefined;
});

export const uses: Extension = [
  signalDecorations(() =>
    Decoration.set(
      (lit.value?.uses ?? [])
        .filter(({ from, to }) => offset(from) < offset(to))
        .map(({ from, to, role }) => Decoration.mark({ class: `use use-${role}` }).range(offset(from), offset(to))),
      true,
    ),
  ),
  EditorView.updateListener.of(({ selectionSet, docChanged }) => {
    if (docChanged) {
      clearTimeout(timer);
      lit.value = undefined;
    } else if (selectionSet && summary.peek()?.kind === "ptx") lightSoon();
  }),
  EditorView.domEventHandlers({
    click({ ctrlKey, metaKey }) {
      if (ctrlKey || metaKey) void goToDefinition();
    },
  }),
  keymap.of([
    { key: "F12", run: () => Boolean(goToDefinition()) },
    { key: "F7", run: () => stepUses(1), shift: () => stepUses(-1) },
  ]),
];
