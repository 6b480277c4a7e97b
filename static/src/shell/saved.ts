// State that belongs to the open text. All of it starts anew when another is opened, so none can outlive its text.

import { batch, type Signal, signal } from "@preact/signals";

export type SavedState = Record<string, unknown>;
type Valid = (value: unknown) => boolean;

interface Field {
  value: Signal<unknown>;
  initial: unknown;
  valid: Valid;
}

const resets: (() => void)[] = [];
const fields = new Map<string, Field>();

/** What a message calls each part of the user's work, by key. */
export const workLabels = new Map<string, string>();

function jsonType(value: unknown): string {
  return Array.isArray(value) ? "array" : value === null ? "null" : typeof value;
}

/** Makes a signal that goes back to its initial value when another text is opened. */
export function scoped<T>(initial: T): Signal<T> {
  const value = signal(initial);
  resets.push(() => (value.value = initial));
  return value;
}

/**
 * Makes a scoped signal that travels with its text through reloads, links and workspace files. Key and
 * shape are a stored format. A stored value may come from anyone's link: it is taken only if valid,
 * which by default asks for the JSON type of the initial value.
 */
export function saved<T>(key: string, initial: T, valid?: Valid): Signal<T> {
  const value = scoped(initial);
  fields.set(key, { value, initial, valid: valid ?? ((stored) => jsonType(stored) === jsonType(initial)) });
  return value;
}

/** Like `saved`, for what the user makes rather than where they look: each change is a step that can be undone. */
export function savedWork<T>(key: string, label: string, initial: T, valid?: Valid): Signal<T> {
  workLabels.set(key, label);
  return saved(key, initial, valid);
}

export function savedState(): SavedState {
  return stateOf([...fields]);
}

/** The part of the saved state that is the user's work. */
export function workState(): SavedState {
  return stateOf(workFields());
}

function workFields(): [string, Field][] {
  return [...fields].filter(([key]) => workLabels.has(key));
}

function stateOf(some: [string, Field][]): SavedState {
  return Object.fromEntries(some.flatMap(([key, { value, initial }]) => (value.value === initial ? [] : [[key, value.value]])));
}

function assign(some: [string, Field][], state: SavedState): void {
  for (const [key, { value, initial, valid }] of some) {
    value.value = Object.hasOwn(state, key) && valid(state[key]) ? state[key] : initial;
  }
}

export function restoreState(state: SavedState): void {
  batch(() => {
    for (const reset of resets) reset();
    assign([...fields], state);
  });
}

export function restoreWork(work: SavedState): void {
  batch(() => assign(workFields(), work));
}
