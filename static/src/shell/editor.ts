// The one CodeMirror editor. It holds the open text.

import { defaultKeymap } from "@codemirror/commands";
import { search, searchKeymap } from "@codemirror/search";
import { type ChangeSpec, EditorState, type Extension, type TransactionSpec } from "@codemirror/state";
import { drawSelection, EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { signal } from "@preact/signals";
import { StyleModule } from "style-mod";

// CodeMirror writes its rules into a <style> element, which our content security policy forbids.
// A constructed sheet is allowed, and as a layer it gives way to the page's own rules.
const sheet = new CSSStyleSheet();
const mounted = new Set<StyleModule>();
document.adoptedStyleSheets.push(sheet);
StyleModule.mount = (_root, modules) => {
  const known = mounted.size;
  for (const module of [modules].flat()) mounted.add(module);
  if (mounted.size > known) sheet.replaceSync(`@layer editor {${[...mounted].map((module) => module.getRules()).join("\n")}}`);
};

const extensions: Extension[] = [
  lineNumbers(),
  drawSelection(),
  highlightSpecialChars(),
  search({ top: true }),
  placeholder("Paste PTX, a ptxas build log or CUDA source here."),
  keymap.of([...defaultKeymap, ...searchKeymap]),
  EditorState.tabSize.of(4),
  EditorView.contentAttributes.of({ "aria-label": "Code", tabindex: "0" }),
];

export const editor = new EditorView();

/** Call it while the page loads. The editor's state is made anew for each text that is opened. */
export function addEditorExtension(extension: Extension): void {
  extensions.push(extension);
}

/** Joining a large text's lines, and then comparing the result with a known text, takes as long as a frame. */
let joined = { doc: editor.state.doc, text: "" };

export function editorText(): string {
  const { doc } = editor.state;
  if (doc !== joined.doc) joined = { doc, text: doc.toString() };
  return joined.text;
}

/** Counts the texts that the editor has been given. When `openings` changes, it still holds the one before. */
export const loadings = signal(0);

export function loadEditor(text: string): void {
  editor.setState(EditorState.create({ doc: text, extensions }));
  if (!text.includes("\r")) joined = { doc: editor.state.doc, text };
  loadings.value++;
}

const MOST_CHANGES = 50_000;
const SPACE = /\s*/y;

function skipSpace(text: string, at: number): number {
  SPACE.lastIndex = at;
  SPACE.test(text);
  return SPACE.lastIndex;
}

/** Edits the text into another. It replaces only white space while only that differs, so marks stay with their code. */
export function replaceText(text: string, more: TransactionSpec = {}): void {
  const old = editorText();
  let same = 0;
  while (same < old.length && old[old.length - 1 - same] === text[text.length - 1 - same]) same++;
  const [before, after] = [old.slice(0, old.length - same), text.slice(0, text.length - same)];
  const changes: ChangeSpec[] = [];
  let [i, j] = [0, 0];
  while (changes.length < MOST_CHANGES) {
    while (i < before.length && before[i] === after[j]) [i, j] = [i + 1, j + 1];
    const [to, end] = [skipSpace(before, i), skipSpace(after, j)];
    if (to === i && end === j) break;
    changes.push({ from: i, to, insert: after.slice(j, end) });
    [i, j] = [to, end];
  }
  editor.dispatch({ changes: [...changes, { from: i, to: before.length, insert: after.slice(j) }], ...more });
}

/** The offset of a line and column, both from 1, kept inside the text. */
export function offsetOf(line: number, column = 1): number {
  const { doc } = editor.state;
  const { from, to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  return Math.min(from + Math.max(column - 1, 0), to);
}

export function isOnScreen(offset: number): boolean {
  const [box, screen] = [editor.coordsAtPos(offset), editor.scrollDOM.getBoundingClientRect()];
  return !!box && box.top >= screen.top && box.bottom <= screen.bottom;
}

/** Scrolls a line into view without selecting it. */
export function revealLine(line: number): void {
  const at = offsetOf(line);
  editor.scrollDOM.scrollLeft = 0;
  if (!isOnScreen(at)) editor.dispatch({ effects: EditorView.scrollIntoView(at, { y: "center" }) });
}
