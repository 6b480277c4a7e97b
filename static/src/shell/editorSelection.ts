// Keeps the editor's cursor and the page's selected line together.

import { Decoration, EditorView } from "@codemirror/view";
import { effect, untracked } from "@preact/signals";
import { addEditorExtension, editor, offsetOf, revealLine } from "./editor";
import { lineDecorations } from "./editorLines";
import { currentFunction, currentSymbol, selectedLine, selectLine } from "./selection";
import { openings } from "./summary";

const SELECTED = Decoration.line({ class: "cm-selected-line" });

function cursorLine(): number {
  return editor.state.doc.lineAt(editor.state.selection.main.head).number;
}

addEditorExtension([
  lineDecorations(() => (selectedLine.value ? [[selectedLine.value, SELECTED]] : [])),
  EditorView.updateListener.of((update) => {
    if (update.selectionSet || (update.docChanged && selectedLine.peek())) selectLine(cursorLine());
  }),
]);

effect(() => {
  void [openings.value, currentFunction.value];
  const line = selectedLine.value;
  // The editor takes no transaction while it is reporting one.
  queueMicrotask(() => {
    if (line !== selectedLine.peek()) return;
    if (line === 0) untracked(showFunction);
    else if (line !== cursorLine()) {
      editor.dispatch({ selection: { anchor: offsetOf(line) } });
      revealLine(line);
    }
  });
});

let shown: unknown[] = [];

function showFunction(): void {
  const now = [openings.value, currentFunction.value];
  if (now.every((part, i) => part === shown[i])) return;
  shown = now;
  const line = currentSymbol.value?.line ?? 1;
  editor.dispatch({ effects: EditorView.scrollIntoView(offsetOf(line < 20 ? 1 : line), { y: "start", yMargin: 20 }) });
}
