// Machine code, each line tied to the PTX that it came from.

import { EditorState, type Extension } from "@codemirror/state";
import { Decoration, drawSelection, EditorView, lineNumbers, ViewPlugin } from "@codemirror/view";
import type { Listing, SASSLine } from "go/toolkit";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { colours } from "../../shell/editorColours";
import { lineDecorations } from "../../shell/editorLines";
import { selectedLine, selectLine } from "../../shell/selection";
import { download } from "../../ui/download";
import { plural } from "../../ui/words";

const SELECTED = Decoration.line({ class: "cm-selected-line" });

/** The cursor here selects a line of the PTX, and a selected line there lights up its instructions here. */
function linkToPtx(lines: SASSLine[]): Extension {
  const rowsOf = (ptxLine: number): number[] => lines.flatMap(({ line }, i) => (line === ptxLine ? i + 1 : []));
  const reveal = (view: EditorView, ptxLine: number): void => {
    const [row] = rowsOf(ptxLine);
    // Scrolling into view would move the whole panel too.
    if (row && !view.hasFocus)
      view.scrollDOM.scrollTop = view.lineBlockAt(view.state.doc.line(row).from).top - view.dom.clientHeight / 3;
  };
  return [
    lineDecorations(() => rowsOf(selectedLine.value).map((row) => [row, SELECTED])),
    ViewPlugin.define((view) => ({ destroy: selectedLine.subscribe((line) => queueMicrotask(() => reveal(view, line))) })),
    EditorView.updateListener.of(({ selectionSet, state }) => {
      const line = lines[state.doc.lineAt(state.selection.main.head).number - 1]?.line;
      if (selectionSet && line) selectLine(line);
    }),
  ];
}

function textOf(lines: SASSLine[], withAddresses: boolean): string {
  return lines.map(({ address, text }) => (address ? `${withAddresses ? `/*${address}*/` : ""}  ${text};` : text)).join("\n");
}

export function Sass({ listing, linked }: { listing: Listing; linked: boolean }): JSX.Element {
  const lines = listing.lines ?? [];
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const extensions = [
      lineNumbers({
        formatNumber: (row) => String(lines[row - 1]?.line ?? (row > lines.length ? row * 10 : "")),
      }),
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": "SASS", inputmode: "none" }),
      drawSelection(),
      colours(() => "ptx"),
      linked ? linkToPtx(lines) : [],
    ];
    const view = new EditorView({ doc: textOf(lines, false), extensions, parent: parent.current ?? undefined });
    return () => view.destroy();
  }, [listing, linked]);
  return (
    <>
      <p class="row">
        <span class="muted gpu-fill">
          {plural(lines.filter(({ address }) => address).length, "SASS instruction")}, by PTX line
        </span>
        <button type="button" class="link" onClick={() => download("kernel.sass", `${textOf(lines, true)}\n`)}>
          Download
        </button>
      </p>
      <div class="gpu-sass" ref={parent} />
    </>
  );
}
