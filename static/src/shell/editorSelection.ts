// Keeps the editor's cursor and the page's selected line together.

import { Decoration, EditorView } from "@codemirror/view";
import { effect, untracked } from "@preact/signals";
import { addEditorExtension, editor, offsetOf, revealLine } from "./editor";
import { lineDecorations } from "./editorLines";
import { currentFunction, currentSymbol, selectedLine, selectLine } from "./selection";
import { openings } from "./summary";

const SELECTED = Decoration.line({ class: "cm-selected-line" });
const SHOWING = "showFunction";

function cursorLine(): number {
  return editor.state.doc.lineAt(editor.state.selection.main.head).number;
}

addEditorExtension([
  lineDecorations(() => (selectedLine.value ? [[selectedLine.value, SELECTED]] : [])),
  EditorView.updateListener.of((update) => {
    if (update.transactions.some((change) => change.isUserEvent(SHOWING))) return;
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

/** Takes the cursor along, so that the next key acts in this function, but selects no line. */
function showFunction(): void {
  const now = [openings.value, currentFunction.value];
  if (now.every((part, i) => part === shown[i])) return;
  const { line = 1, endLine = 0 } = currentSymbol.value ?? {};
  const top = line < 20 ? 1 : line;
  const stays = (line <= cursorLine() && cursorLine() <= endLine) || (now[0] !== shown[0] && top === 1);
  shown = now;
  editor.dispatch({
    selection: stays ? undefined : { anchor: offsetOf(line) },
    effects: EditorView.scrollIntoView(offsetOf(top), { y: "start", yMargin: 20 }),
    userEvent: SHOWING,
  });
}
