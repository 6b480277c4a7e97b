// Places as the engine counts them (ptx/internal/text/source).

import type { EditorState } from "@codemirror/state";
import type { Point } from "go/source";

export function pointOf({ doc }: EditorState, offset: number): Point {
  const { number, from } = doc.lineAt(offset);
  return { line: number, column: offset - from + 1 };
}
