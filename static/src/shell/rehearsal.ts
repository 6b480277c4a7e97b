// Warms the reader up while the visitor looks at the page (ptx/internal/page/views/rehearsal.go).

import reduction from "../../../web/examples/reduction.ptx";
import softmax from "../../../web/examples/softmax.ptx";
import { edits } from "./document";
import { call } from "./engine";
import { openings } from "./summary";

/** One short call after another, for as long as the user has given the reader nothing else to do. */
export async function rehearse(): Promise<void> {
  const activity = (): number => openings.peek() + edits.peek();
  const before = activity();
  const wrapped = softmax.replace(/^.*$/gm, "| $& |");
  for (const text of [wrapped, reduction, softmax.repeat(4), reduction.repeat(12), softmax.repeat(12), wrapped]) {
    if (activity() === before) await call("rehearse", {}, text);
  }
}
