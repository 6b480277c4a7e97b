// The one CodeMirror editor. It holds the open text.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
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
  history(),
  drawSelection(),
  highlightSpecialChars(),
  search({ top: true }),
  placeholder("Paste PTX, a ptxas build log or CUDA source here."),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
  EditorState.tabSize.of(4),
  EditorView.contentAttributes.of({ "aria-label": "Code", tabindex: "0" }),
];

export const editor = new EditorView();

/** Call it while the page loads. The editor's state is made anew for each text that is opened. */
export function addEditorExtension(extension: Extension): void {
  extensions.push(extension);
}

export function editorText(): string {
  return editor.state.doc.toString();
}

/** Counts the texts that the editor has been given. When `openings` changes, it still holds the one before. */
export const loadings = signal(0);

export function loadEditor(text: string): void {
  editor.setState(EditorState.create({ doc: text, extensions }));
  loadings.value++;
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
