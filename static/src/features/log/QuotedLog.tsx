import { search, searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { terminalCodes } from "./editorMarks";
import { quoted } from "./focus";

function Quotation({ text, line }: { text: string; line: number }): JSX.Element {
  const [dialog, holder] = [useRef<HTMLDialogElement>(null), useRef<HTMLDivElement>(null)];
  useLayoutEffect(() => {
    dialog.current?.showModal();
    const view = new EditorView({
      parent: holder.current as HTMLDivElement,
      doc: text.replace(terminalCodes, ""),
      extensions: [
        EditorState.readOnly.of(true),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Text of the log", inputmode: "none" }),
        lineNumbers(),
        highlightActiveLine(),
        search({ top: true }),
        keymap.of(searchKeymap),
      ],
    });
    const anchor = view.state.doc.line(Math.min(line, view.state.doc.lines)).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    return () => view.destroy();
  }, [text, line]);
  return (
    <dialog
      ref={dialog}
      class="log-quotation"
      aria-labelledby="log-quotation"
      closedby="any"
      onClose={() => (quoted.value = undefined)}
    >
      <form method="dialog" class="toolbar">
        <strong id="log-quotation" class="toolbar-fill">
          Line {line} of the log
        </strong>
        <button type="submit">Close</button>
      </form>
      <div ref={holder} />
    </dialog>
  );
}

/** Shows a line of a log that is not the editor's text: one joined to PTX, or the other of a comparison. */
export function QuotedLog(): JSX.Element | null {
  return quoted.value ? <Quotation {...quoted.value} /> : null;
}
