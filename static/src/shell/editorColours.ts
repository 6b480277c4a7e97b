// Colours the part of an editor that is on screen, with the engine's tokens.

import { type Extension, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import type { Kind } from "go/paste";
import { afterPriority, call } from "./engine";

type Language = Kind | "python";

const COMMENT_SEARCH = 20_000;
const recolour = StateEffect.define<DecorationSet>();

const colourField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) => effects.find((effect) => effect.is(recolour))?.value ?? marks.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

async function colourRange(
  view: EditorView,
  language: Language,
  range: { from: number; to: number },
): Promise<Range<Decoration>[]> {
  if (language === "log" || language === "unknown") return [];
  const before = view.state.sliceDoc(Math.max(range.from - COMMENT_SEARCH, 0), range.from);
  const comment = before.lastIndexOf("/*");
  const from =
    comment > before.lastIndexOf("*/") ? range.from - before.length + before.lastIndexOf("\n", comment) + 1 : range.from;
  const { classes, runs } = await call("highlight", { language }, view.state.sliceDoc(from, range.to));
  const marks = classes.map((name) => Decoration.mark({ class: name }));
  const ranges: Range<Decoration>[] = [];
  for (let i = 0; i < runs.length; i += 3) {
    const [start = 0, end = 0, index = 0] = runs.slice(i, i + 3);
    if (end > start) ranges.push((marks[index] as Decoration).range(from + start, from + end));
  }
  return ranges;
}

/** `language` is asked before each colouring. */
export function colours(language: () => Language): Extension {
  const plugin = ViewPlugin.define((view) => {
    let [busy, stale, stopped] = [false, false, false];
    let coloured: Language;
    async function colour(ready = Promise.resolve()): Promise<void> {
      stale = true;
      if (busy) return;
      busy = true;
      await ready;
      while (stale && !stopped) {
        stale = false;
        coloured = language();
        const { doc } = view.state;
        const parts = await Promise.all(view.visibleRanges.map((range) => colourRange(view, coloured, range))).catch(() => []);
        if (!stopped && doc === view.state.doc) view.dispatch({ effects: recolour.of(Decoration.set(parts.flat(), true)) });
      }
      busy = false;
    }
    // By then a new text has been scrolled to its function.
    void colour(afterPriority());
    return {
      update(update: ViewUpdate): void {
        if (update.docChanged || update.viewportChanged || (!busy && coloured !== language())) void colour();
      },
      destroy(): void {
        stopped = true;
      },
    };
  });
  return [colourField, plugin];
}
