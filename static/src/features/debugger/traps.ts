// Breakpoints and watchpoints.

import { signal } from "@preact/signals";
import type { Breakpoint, Problems } from "go/debug";
import { savedWork } from "../../shell/saved";

/** Accepts a stored object whose fields have the types of an example's, with whole numbers. */
export function shapedLike(example: object): (stored: unknown) => boolean {
  return (stored) =>
    Object.entries(example).every(([key, value]) => {
      const field = (stored as Record<string, unknown> | null)?.[key];
      return typeof value === "number" ? Number.isSafeInteger(field) : typeof field === typeof value;
    });
}

function savedList<T extends object>(key: string, example: T): ReturnType<typeof savedWork<T[]>> {
  return savedWork<T[]>(key, key, [], (stored) => Array.isArray(stored) && stored.every(shapedLike(example)));
}

export const breakpoints = savedList<Breakpoint>("breakpoints", { line: 0, condition: "" });
const WATCHPOINT = { label: "", space: "", name: "", offset: 0, type: "", reads: false, condition: "" };
export const watchpoints = savedList("watchpoints", WATCHPOINT);

/** Why each is not in force in the present run, or "". */
export const problems = signal<Problems | undefined>(undefined);

export function toggleBreakpoint(line: number): void {
  const others = breakpoints.peek().filter((breakpoint) => breakpoint.line !== line);
  const wasSet = others.length < breakpoints.peek().length;
  breakpoints.value = wasSet ? others : [...others, { line, condition: "" }].sort((a, b) => a.line - b.line);
}
