// The state that belongs to the open text, and travels with it through reloads, links and workspace files.

import { batch, type Signal, signal } from "@preact/signals";

export type SavedState = Record<string, unknown>;

const entries = new Map<string, { value: Signal<unknown>; initial: unknown; valid(value: unknown): boolean }>();

function jsonType(value: unknown): string {
  return Array.isArray(value) ? "array" : value === null ? "null" : typeof value;
}

/**
 * Makes a signal that is stored under a key, and goes back to its initial value when another text
 * is opened. Key and shape are a stored format. A stored value may come from anyone's link: it is
 * taken only if valid, which by default asks for the JSON type of the initial value.
 */
export function saved<T>(key: string, initial: T, valid?: (value: unknown) => boolean): Signal<T> {
  const value = signal(initial);
  entries.set(key, { value, initial, valid: valid ?? ((stored) => jsonType(stored) === jsonType(initial)) });
  return value;
}

export function savedState(): SavedState {
  const changed = [...entries].filter(([, entry]) => entry.value.value !== entry.initial);
  return Object.fromEntries(changed.map(([key, entry]) => [key, entry.value.value]));
}

export function restoreState(state: SavedState): void {
  batch(() => {
    for (const [key, { value, initial, valid }] of entries) {
      value.value = Object.hasOwn(state, key) && valid(state[key]) ? state[key] : initial;
    }
  });
}
