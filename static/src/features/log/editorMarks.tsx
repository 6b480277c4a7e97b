// Marks in the editor: on an open log what was read from it, and on PTX what a joined log says.

import type { Range } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { setFeatureDiagnostics } from "../../shell/diagnostics";
import { addEditorExtension, editor, revealLine } from "../../shell/editor";
import { lineDecorations } from "../../shell/editorLines";
import { selectedLine } from "../../shell/selection";
import { openings, summary } from "../../shell/summary";
import { reading } from "./state";

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours start with an escape
export const terminalCodes = /\u001b\[[\d;?]*[a-zA-Z]|\r/g;

const openLog = computed(() => (summary.value?.kind === "log" ? reading.value.log : undefined));

/** The class of each line that gave a figure or a message. */
const readLines = computed(() => {
  const { rows = [], modules = [], messages = [] } = openLog.value ?? {};
  const lines = new Array<string>(editor.state.doc.lines + 1);
  for (const { line, frameLine = 0, usageLine = 0 } of rows) lines[line] = lines[frameLine] = lines[usageLine] = "read";
  for (const { fields = [] } of [...rows, ...modules]) for (const { line } of fields) lines[line] = "read";
  for (const { line, severity } of messages) lines[line] = severity;
  return lines;
});

function markVisibleLines({ state: { doc }, viewport }: EditorView): DecorationSet {
  if (!openLog.peek()) return Decoration.none;
  const marks: Range<Decoration>[] = [];
  for (let n = doc.lineAt(viewport.from).number; n <= doc.lineAt(viewport.to).number; n++) {
    const { from, text } = doc.line(n);
    marks.push(Decoration.line({ class: `log-line-${readLines.peek()[n] ?? "unread"}` }).range(from));
    for (const code of text.slice(0, 10_000).matchAll(terminalCodes)) {
      marks.push(Decoration.replace({}).range(from + code.index, from + code.index + code[0].length));
    }
  }
  return Decoration.set(marks, true);
}

export function Legend(): JSX.Element | null {
  if (!openLog.value) return null;
  return (
    <p class="log-legend muted">
      Lines in <i>grey italics</i> give no figure or message.
    </p>
  );
}

addEditorExtension([
  // A log's figures stand at the ends of its long lines.
  EditorView.contentAttributes.of(() => (summary.peek()?.kind === "log" ? { class: "cm-lineWrapping" } : null)),
  EditorView.decorations.of(markVisibleLines),
  // This redraws the editor after each reading, and so the visible lines' marks too.
  lineDecorations(() =>
    (reading.value.joined?.figures ?? []).map(({ line, text }) => [
      line,
      Decoration.line({ attributes: { "data-build": text } }),
    ]),
  ),
]);

reading.subscribe(({ joined }) => {
  const diagnostics = (joined?.messages ?? []).map(({ line, severity, text }) => {
    const wholeLine = { line, column: 1, endLine: line, endColumn: 1 };
    return { ...wholeLine, severity: severity === "fatal" ? ("error" as const) : severity, message: text };
  });
  setFeatureDiagnostics("log", diagnostics);
});

// A failed build opens at the line that failed it.
let revealed = 0;
openLog.subscribe((log) => {
  if (!log || revealed === openings.peek()) return;
  revealed = openings.peek();
  const cause = log.messages[log.cause];
  if (cause && !selectedLine.peek()) requestAnimationFrame(() => revealLine(cause.line));
});
