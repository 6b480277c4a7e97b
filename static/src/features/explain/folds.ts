// Folds idioms in the editor. Slow paths start out folded.

import { codeFolding, foldEffect, foldedRanges, unfoldEffect } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { signal } from "@preact/signals";
import type { Idiom } from "go/annotate";
import { addEditorExtension, editor, offsetOf } from "../../shell/editor";
import { selectedLine } from "../../shell/selection";
import { openings } from "../../shell/summary";
import { overview } from "./answers";
import { layers } from "./settings";

interface Span {
  from: number;
  to: number;
}

const folded = signal(foldedRanges(editor.state));

function spansOf({ folds, ranges }: Idiom): Span[] {
  const endOf = (line: number): number => offsetOf(line, Number.MAX_SAFE_INTEGER);
  return ranges
    .filter(([first, last]) => folds && last > first)
    .map(([first, last]) => ({ from: endOf(first), to: endOf(last) }));
}

export function canFold(idiom: Idiom): boolean {
  return spansOf(idiom).length > 0;
}

export function isFolded(idiom: Idiom): boolean {
  let found = false;
  for (const span of spansOf(idiom)) {
    folded.value.between(span.from, span.from, (from, to) => {
      found ||= from === span.from && to === span.to;
    });
  }
  return found;
}

export function setFolded(idioms: Idiom[], fold: boolean): void {
  editor.dispatch({ effects: idioms.flatMap(spansOf).map((span) => (fold ? foldEffect : unfoldEffect).of(span)) });
}

addEditorExtension([
  codeFolding(),
  EditorView.updateListener.of(({ state }) => {
    folded.value = foldedRanges(state);
  }),
]);

const visited = new Set<string>();
openings.subscribe(() => visited.clear());
overview.subscribe((shown) => {
  if (!shown || visited.has(shown.name) || !layers.peek().includes("idioms")) return;
  visited.add(shown.name);
  const holdsSelection = ({ ranges }: Idiom): boolean =>
    ranges.some(([first, last]) => first < selectedLine.peek() && selectedLine.peek() <= last);
  setFolded(
    shown.idioms.filter((idiom) => idiom.cold && !holdsSelection(idiom)),
    true,
  );
});
