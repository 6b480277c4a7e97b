// Help in the editor: completion, uses and definitions, folding and formatting.

import { EditorView, keymap, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { type JSX, render } from "preact";
import { addEditorExtension } from "../../shell/editor";
import { addToSlot } from "../../shell/registry";
import { summary } from "../../shell/summary";
import { plural } from "../../ui/words";
import { completion } from "./completion";
import { folding } from "./folding";
import { formatText } from "./format";
import { goToDefinition, lit, stepUses, uses } from "./uses";
import "./assist.css";

/** Pixels kept below the cursor, where the bar and the list of problems appear. */
const HEADROOM = 76;

function UsesBar(): JSX.Element | null {
  if (!lit.value) return null;
  const { name, counts, definition } = lit.value;
  const { written = 0, read = 0 } = counts;
  return (
    <div class="uses-bar">
      <code>{name}</code>
      <span class="muted">{written ? `${plural(written, "write")}, ${plural(read, "read")}` : plural(read, "use")}</span>
      <button type="button" class="quiet" aria-label="Previous use" title="Previous use (Shift+F7)" onClick={() => stepUses(-1)}>
        ↑
      </button>
      <button type="button" class="quiet" aria-label="Next use" title="Next use (F7)" onClick={() => stepUses(1)}>
        ↓
      </button>
      <button
        type="button"
        class="quiet"
        title="Go to definition (F12, or Ctrl+click)"
        disabled={!definition}
        onClick={goToDefinition}
      >
        Definition
      </button>
    </div>
  );
}

/** The bar floats inside the editor, so that its coming and going moves no code. */
const usesBar = ViewPlugin.define((view) => {
  const holder = view.dom.appendChild(document.createElement("div"));
  render(<UsesBar />, holder);
  const keepClearOfCursor = {
    read: (): boolean =>
      view.dom.getBoundingClientRect().bottom - (view.coordsAtPos(view.state.selection.main.head)?.bottom ?? 0) < HEADROOM,
    write: (low: boolean): void => void holder.classList.toggle("uses-above", low),
  };
  return {
    update({ selectionSet }: ViewUpdate): void {
      if (selectionSet) view.requestMeasure(keepClearOfCursor);
    },
    destroy(): void {
      render(null, holder);
      holder.remove();
    },
  };
});

function FormatButton({ look }: { look: string }): JSX.Element | null {
  return summary.value?.kind !== "ptx" ? null : (
    <button type="button" class={look} title="Indent and align the PTX (Shift+Alt+F)" onClick={formatText}>
      Format
    </button>
  );
}

addEditorExtension([
  completion,
  folding,
  uses,
  usesBar,
  EditorView.cursorScrollMargin.of({ x: 5, y: HEADROOM + 4 }),
  keymap.of([{ key: "Shift-Alt-f", run: () => Boolean(formatText()) }]),
]);
addToSlot("codeTools", 10, () => <FormatButton look="quiet" />);
addToSlot("setAside", 10, () => <FormatButton look="link" />);
