// Has the simulator grade the open text.

import { computed, signal } from "@preact/signals";
import { edits } from "../../shell/document";
import { editorText } from "../../shell/editor";
import { call, messageOf } from "../../shell/engine";
import { showPanel } from "../../shell/registry";
import { openings } from "../../shell/summary";
import { passed } from "./progress";
import { EXERCISE_PANEL, openCard } from "./work";

export interface Check {
  goal: string;
  outcome: "met" | "failed" | "unknown";
  detail?: string;
  line?: number;
  /** The launch file on which it failed. */
  launch?: string;
}

interface Verdict {
  passed: boolean;
  checks: Check[];
}

/** With neither a verdict nor an error, it is under way. */
interface Grading {
  opening: number;
  edit: number;
  verdict?: Verdict;
  error?: string;
}

const latest = signal<Grading | undefined>(undefined);

export const grading = computed(() => (latest.value?.opening === openings.value ? latest.value : undefined));
export const underWay = computed(() => Boolean(grading.value && !grading.value.verdict && !grading.value.error));
export const outdated = computed(() => Boolean(grading.value && grading.value.edit !== edits.value));

export function stopGrading(): void {
  latest.value = undefined;
}

export async function grade(): Promise<void> {
  const open = openCard.peek();
  if (!open?.card.exercise) return;
  const mine = { opening: openings.peek(), edit: edits.peek() };
  latest.value = mine;
  showPanel(EXERCISE_PANEL);
  try {
    let verdict = await call<Verdict | null>("exercise.grade", open.card.exercise, editorText());
    while (!verdict && grading.peek() === mine) verdict = await call<Verdict | null>("exercise.more");
    if (!verdict || latest.peek() !== mine) return;
    latest.value = { ...mine, verdict };
    if (verdict.passed) passed(open.path).value = true;
  } catch (error) {
    if (latest.peek() === mine) latest.value = { ...mine, error: messageOf(error) };
  }
}
