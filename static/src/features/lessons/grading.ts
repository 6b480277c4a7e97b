// Has the simulator grade the open text.

import { computed } from "@preact/signals";
import type { Verdict } from "go/grade";
import { edits } from "../../shell/document";
import { editorText } from "../../shell/editor";
import { call, messageOf } from "../../shell/engine";
import { showPanel } from "../../shell/registry";
import { scoped } from "../../shell/saved";
import { passed } from "./progress";
import { borrowed, EXERCISE_PANEL, openCard } from "./work";

/** With neither a verdict nor an error, it is under way. */
interface Grading {
  edit: number;
  verdict?: Verdict;
  error?: string;
}

export const grading = scoped<Grading | undefined>(undefined);
export const underWay = computed(() => Boolean(grading.value && !grading.value.verdict && !grading.value.error));
export const outdated = computed(() => Boolean(grading.value && grading.value.edit !== edits.value));

export function stopGrading(): void {
  grading.value = undefined;
}

export async function grade(): Promise<void> {
  const open = openCard.peek();
  if (!open?.card.exercise) return;
  const mine = { edit: edits.peek() };
  grading.value = mine;
  showPanel(EXERCISE_PANEL);
  try {
    let verdict = await call("exercise.grade", open.card.exercise, editorText());
    while (!verdict && grading.peek() === mine) verdict = await call("exercise.more");
    if (!verdict || grading.peek() !== mine) return;
    grading.value = { ...mine, verdict };
    if (verdict.passed && !borrowed.peek()) passed(open.path).value = true;
  } catch (error) {
    if (grading.peek() === mine) grading.value = { ...mine, error: messageOf(error) };
  }
}
