// The source under the PTX. Lines that belong together share a tint, and selecting one picks out the other.

import { standardKeymap } from "@codemirror/commands";
import { EditorState } from "@codemirror/state";
import { Decoration, drawSelection, EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { effect } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { openText } from "../../shell/document";
import { addEditorExtension } from "../../shell/editor";
import { colours } from "../../shell/editorColours";
import { lineDecorations } from "../../shell/editorLines";
import { pasteOnPage } from "../../shell/intake";
import { selectLine } from "../../shell/selection";
import { hovers } from "../explain/hovers";
import { attachedSource, baseName, links, type SourceFile, selectedSourceLine } from "./source";

const TINTS = Array.from({ length: 6 }, (_, i) => Decoration.line({ class: `source-tint source-tint-${i}` }));
const PICKED = Decoration.line({ class: "source-picked" });

type Marks = [line: number, decoration: Decoration][];

function tintOf(sourceLine: number): Decoration {
  return TINTS[sourceLine % TINTS.length] as Decoration;
}

/** Marks the PTX of each source line that `mark` has a decoration for. */
function markPtx(mark: (sourceLine: number) => Decoration | undefined): Marks {
  return (links.value?.runs ?? []).flatMap(({ firstLine, lastLine, sourceLine }) => {
    const decoration = mark(sourceLine);
    return decoration ? Array.from({ length: lastLine - firstLine + 1 }, (_, i): Marks[0] => [firstLine + i, decoration]) : [];
  });
}

addEditorExtension([
  lineDecorations(() => markPtx(tintOf)),
  lineDecorations(() => markPtx((line) => (line === selectedSourceLine.value ? PICKED : undefined))),
]);

function selectItsPtx(sourceLine: number): void {
  const run = links.peek()?.runs.find((other) => other.sourceLine === sourceLine);
  if (run && sourceLine !== selectedSourceLine.peek()) selectLine(run.firstLine);
}

const extensions = [
  // It cannot be edited, so a paste here is one on the page.
  EditorView.domEventHandlers({ paste: (event) => pasteOnPage(event) }),
  lineNumbers(),
  drawSelection(),
  highlightSpecialChars(),
  keymap.of(standardKeymap),
  colours(() => "cuda"),
  hovers(() => "cuda"),
  EditorState.readOnly.of(true),
  EditorView.contentAttributes.of({ "aria-label": "Source", tabindex: "0" }),
  lineDecorations(() => [...new Set(links.value?.runs.map((run) => run.sourceLine))].map((line) => [line, tintOf(line)])),
  lineDecorations(() => [[selectedSourceLine.value, PICKED]]),
  EditorView.updateListener.of(({ selectionSet, state }) => {
    if (selectionSet) selectItsPtx(state.doc.lineAt(state.selection.main.head).number);
  }),
];

function SourceText({ text }: SourceFile): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view = new EditorView({ doc: text, extensions, parent: parent.current ?? undefined });
    const stop = effect(() => {
      const picked = selectedSourceLine.value;
      const line = picked || links.value?.runs[0]?.sourceLine;
      if (!line || line > view.state.doc.lines) return;
      const scroll = EditorView.scrollIntoView(view.state.doc.line(line).from, { y: picked ? "nearest" : "start", yMargin: 30 });
      // The view takes no transaction while it is reporting one.
      queueMicrotask(() => view.dispatch({ effects: scroll }));
    });
    return () => {
      stop();
      view.destroy();
    };
  }, [text]);
  return <div class="editor" ref={parent} />;
}

export function SourcePane(): JSX.Element | null {
  const source = attachedSource.value;
  return source ? (
    <section class="source-pane" aria-label="Source">
      <div class="toolbar">
        <strong>Source</strong>
        <span class="muted toolbar-fill">{source.name || baseName(links.value?.file ?? "")}</span>
        <button type="button" class="quiet" onClick={() => openText(source.text, { title: source.name })}>
          Open alone
        </button>
        <button type="button" class="quiet" aria-label="Close the source" onClick={() => (attachedSource.value = undefined)}>
          ×
        </button>
      </div>
      {links.value?.problem && <p class="message warning">{links.value.problem}</p>}
      <div class="editors">
        <SourceText {...source} />
      </div>
    </section>
  ) : null;
}
