import type { ComponentChildren, JSX } from "preact";
import { revealLine } from "../shell/editor";
import { selectLine } from "../shell/selection";

/** Selects a line of the open text. */
export function LineLink({ line, children }: { line: number; children?: ComponentChildren }): JSX.Element {
  function go(): void {
    selectLine(line);
    revealLine(line);
  }
  return (
    <button type="button" class="link" onClick={go}>
      {children ?? `line ${line}`}
    </button>
  );
}
