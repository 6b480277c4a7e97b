// Answers of the engine that several views share.

import { effect, type ReadonlySignal } from "@preact/signals";
import { rereadings } from "../../shell/document";
import { afterPriority, call } from "../../shell/engine";
import { scoped } from "../../shell/saved";
import { currentFunction } from "../../shell/selection";
import { summary } from "../../shell/summary";
import { layers, request, tooLarge } from "./settings";

/**
 * Keeps a signal at the answer to a question, through edits too. One call is under way at a time, and
 * questions that are past by then are skipped. `ask` reads signals and returns the call, if there is one to make.
 */
export function following<T>(ask: () => (() => Promise<T>) | undefined): ReadonlySignal<T | undefined> {
  const answer = scoped<T | undefined>(undefined);
  let next: (() => Promise<T | undefined>) | undefined;
  let busy = false;
  async function catchUp(): Promise<void> {
    if (busy) return;
    busy = true;
    // The graph's call goes first.
    await new Promise((resolve) => setTimeout(resolve));
    await afterPriority();
    while (next) {
      const asking = next;
      next = undefined;
      const value = await asking().catch(() => undefined); // the text is broken, and its diagnostics say how
      if (!next) answer.value = value;
    }
    busy = false;
  }
  effect(() => {
    void summary.value;
    next = ask() ?? (async () => undefined);
    void catchUp();
  });
  return answer;
}

export const overview = following(() => {
  const asked = request.value;
  return currentFunction.value && !tooLarge.value ? () => call("explain.overview", asked) : undefined;
});

// The engine goes straight on from reading an edit, while the page is busy drawing it and cannot yet ask for its graph.
rereadings.subscribe(() => {
  if (currentFunction.peek() && layers.peek().length > 0) call("explain.analyse", request.peek()).catch(() => {});
});
