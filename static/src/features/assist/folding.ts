// Folds functions, scopes and the code from label to label, where the engine says that they are.

import { codeFolding, foldGutter, foldKeymap, foldService } from "@codemirror/language";
import { type EditorState, type Extension, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, keymap } from "@codemirror/view";
import { editor, offsetOf } from "../../shell/editor";
import { call } from "../../shell/engine";
import { summary } from "../../shell/summary";
import { plural } from "../../ui/words";

/** Marks and graph come first; meanwhile the known folds move with the edits. */
const PAUSE_MS = 300;
const FOLDABLE = Decoration.mark({});

const setFoldable = StateEffect.define<DecorationSet>();
const foldable = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (ranges, { effects, changes }) => effects.find((effect) => effect.is(setFoldable))?.value ?? ranges.map(changes),
});

function widestFrom(state: EditorState, lineStart: number, from: number): { from: number; to: number } | null {
  let to = from;
  state.field(foldable).between(lineStart, from, (start, end) => {
    if (start >= lineStart) to = Math.max(to, state.doc.lineAt(end).to);
  });
  return to > from ? { from, to } : null;
}

async function findFolds(): Promise<void> {
  const { doc } = editor.state;
  const lines = (await call("assist.folds")) ?? [];
  if (doc !== editor.state.doc) return;
  const ranges: Range<Decoration>[] = [];
  for (let i = 0; i < lines.length; i += 2) {
    const [from, to] = lines.slice(i, i + 2).map((line) => offsetOf(line, Number.MAX_SAFE_INTEGER)) as [number, number];
    if (to > from) ranges.push(FOLDABLE.range(from, to));
  }
  editor.dispatch({ effects: setFoldable.of(Decoration.set(ranges, true)) });
}

let timer: number | undefined;
summary.subscribe((read) => {
  clearTimeout(timer);
  if (read) timer = setTimeout(findFolds, PAUSE_MS);
});

export const folding: Extension = [
  foldable,
  foldService.of(widestFrom),
  codeFolding({
    preparePlaceholder: ({ doc }, { from, to }) => doc.lineAt(to).number - doc.lineAt(from).number,
    placeholderDOM: (_view, onclick, lines: number) =>
      Object.assign(document.createElement("span"), {
        className: "folded-lines",
        textContent: `… ${plural(lines, "line")}`,
        title: "Unfold",
        onclick,
      }),
  }),
  foldGutter({
    openText: "▾",
    closedText: "▸",
    foldingChanged: ({ startState, state }) => startState.field(foldable) !== state.field(foldable),
  }),
  keymap.of(foldKeymap),
];
