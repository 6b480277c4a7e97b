// A piece of work on the server, which only a click starts.

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Diagnostic as Message } from "go/gpu";
import { setFeatureDiagnostics } from "../../shell/diagnostics";
import { edits } from "../../shell/document";
import { messageOf } from "../../shell/engine";
import { openings } from "../../shell/summary";

interface State<T> {
  running?: boolean;
  result?: T | undefined;
  error?: string;
}

export interface Job<T> {
  state: ReadonlySignal<State<T>>;
  /** The result is of inputs that have changed since. */
  stale: ReadonlySignal<boolean>;
  start(work: (cancelled: AbortSignal) => Promise<T>): Promise<void>;
  cancel(): void;
}

/** Opening another text stops the job and forgets its result. */
export function newJob<T>(): Job<T> {
  const state = signal<State<T>>({});
  const editsAtStart = signal(0);
  const stale = computed(() => state.value.result !== undefined && edits.value !== editsAtStart.value);
  let current = new AbortController();

  function cancel(): void {
    current.abort();
    state.value = {};
  }

  async function start(work: (cancelled: AbortSignal) => Promise<T>): Promise<void> {
    current.abort();
    current = new AbortController();
    const { signal: cancelled } = current;
    state.value = { running: true };
    editsAtStart.value = edits.peek();
    const outcome = await work(cancelled).then(
      (result) => ({ result }),
      (error) => ({ error: messageOf(error) }),
    );
    if (!cancelled.aborted) state.value = outcome;
  }

  openings.subscribe(cancel);
  return { state, stale, start, cancel };
}

/** Marks a job's messages in the editor, under its name, until the text is edited. */
export function markInEditor({ state, stale }: Job<{ diagnostics: Message[] | null }>, name: string): void {
  effect(() => {
    const messages = stale.value ? [] : (state.value.result?.diagnostics ?? []);
    setFeatureDiagnostics(
      name,
      messages
        .filter(({ line }) => line > 0)
        .map(({ severity, line, message }) => ({
          severity,
          line,
          column: 1,
          endLine: line,
          endColumn: 1,
          message: `${name}: ${message}`,
        })),
    );
  });
}
