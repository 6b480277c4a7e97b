// Machine code, each line tied to the PTX that it came from.

import { EditorState, type Extension } from "@codemirror/state";
import { Decoration, drawSelection, EditorView, lineNumbers, ViewPlugin } from "@codemirror/view";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { colours } from "../../shell/editorColours";
import { lineDecorations } from "../../shell/editorLines";
import { selectedLine, selectLine } from "../../shell/selection";
import { download } from "../../ui/download";
import { plural } from "../../ui/words";
import type { Listing } from "./types";

const SELECTED = Decoration.line({ class: "cm-selected-line" });

/** The cursor here selects a line of the PTX, and a selected line there lights up its instructions here. */
function linkToPtx({ lines }: Listing): Extension {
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

function textOf({ lines }: Listing, withAddresses: boolean): string {
  return lines.map(({ address, text }) => (address ? `${withAddresses ? `/*${address}*/` : ""}  ${text};` : text)).join("\n");
}

export function Sass({ listing, linked }: { listing: Listing; linked: boolean }): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const extensions = [
      lineNumbers({
        formatNumber: (row) => String(listing.lines[row - 1]?.line ?? (row > listing.lines.length ? row * 10 : "")),
      }),
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": "SASS", inputmode: "none" }),
      drawSelection(),
      colours(() => "ptx"),
      linked ? linkToPtx(listing) : [],
    ];
    const view = new EditorView({ doc: textOf(listing, false), extensions, parent: parent.current ?? undefined });
    return () => view.destroy();
  }, [listing, linked]);
  return (
    <>
      <p class="row">
        <span class="muted gpu-fill">
          {plural(listing.lines.filter(({ address }) => address).length, "SASS instruction")}, by PTX line
        </span>
        <button type="button" class="link" onClick={() => download("kernel.sass", `${textOf(listing, true)}\n`)}>
          Download
        </button>
      </p>
      <div class="gpu-sass" ref={parent} />
    </>
  );
}
