// What the reader has asked to see more of.

import type { LogRow as Row } from "go/views";
import { revealLine } from "../../shell/editor";
import { activePane } from "../../shell/registry";
import { scoped } from "../../shell/saved";
import { selectLine } from "../../shell/selection";
import { summary } from "../../shell/summary";
import type { Log } from "./rows";
import { reading } from "./state";

/** The function that the inspector describes. */
export const inspected = scoped<Row | undefined>(undefined);

/** A line of a log that is not in the editor. */
export const quoted = scoped<{ text: string; line: number } | undefined>(undefined);

export function inspect(row: Row): void {
  inspected.value = row;
}

export function quote(log: Log, line: number): void {
  if (summary.peek()?.kind !== "log" || log !== reading.peek().log) {
    quoted.value = { text: log.text, line };
    return;
  }
  activePane.value = "code";
  selectLine(line);
  requestAnimationFrame(() => revealLine(line)); // on a narrow screen the editor has only now appeared
}
