// Places as the engine counts them (ptx/internal/text/source).

import type { EditorState } from "@codemirror/state";

export interface Point {
  line: number;
  column: number;
}

export function pointOf({ doc }: EditorState, offset: number): Point {
  const { number, from } = doc.lineAt(offset);
  return { line: number, column: offset - from + 1 };
}
