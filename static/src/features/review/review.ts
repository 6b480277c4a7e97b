// The run once more, under the checkers and the profiler. It follows the debugger's as far as that has
// ever got, in slices between the user's moves.

import { batch, computed, effect, signal } from "@preact/signals";
import type { Finding } from "go/finding";
import type { ProfileAnswer as Profile, Review } from "go/page";
import { call, messageOf } from "../../shell/engine";
import { preference } from "../../shell/preference";
import { activePanel, showPanel } from "../../shell/registry";
import { busy, machine, moment, run } from "../debugger/run";

/** So many steps are reviewed even after Stop, since what makes a loop endless mostly comes early. */
const BRIEF = 200_000;
/** In milliseconds. The views of a new moment come first, and drawing progress takes time too. */
const [PAUSE_AFTER_MOVE, SHOWING_INTERVAL] = [200, 300];
const NONE: Finding[] = [];

export const checking = preference("checkers", true);
export const review = signal<Review | undefined>(undefined);
/** Why there is none. */
export const refusal = signal("");
/** The step at which the user has stopped the review. */
export const limit = signal(Number.MAX_SAFE_INTEGER);
export const profile = signal<Profile | undefined>(undefined);

const findingsText = computed(() => JSON.stringify(review.value?.findings ?? NONE));
/** The same list until it changes. */
export const findings = computed((): Finding[] => JSON.parse(findingsText.value));

const wanted = computed(() => Boolean(run.value) && (checking.value || activePanel.value === "profile"));
const goal = computed(() => Math.min(limit.value, moment.value?.ended ? Number.MAX_SAFE_INTEGER : (moment.value?.known ?? 0)));

const hasMore = ({ complete, weighing, step }: Review, until: number): boolean => !complete && (weighing || step < until);

/** There are steps left to review. */
export const behind = computed(() => wanted.value && !refusal.value && (!review.value || hasMore(review.value, goal.value)));

/** Another object for every review, so that a late answer for an earlier one is dropped. */
let current = {};
const asking = signal(false);

export function stopReview(): void {
  limit.value = review.peek()?.step ?? 0;
}

export function resumeReview(): void {
  limit.value = Number.MAX_SAFE_INTEGER;
}

/** Asks for slices until the user moves or it is time to show how far it has got. */
async function reviewSome(): Promise<void> {
  const [mine, start] = [current, performance.now()];
  const goesOn = (): boolean => mine === current && !busy.peek() && performance.now() - start < SHOWING_INTERVAL;
  asking.value = true;
  try {
    let answer = review.peek();
    do answer = await call("review.more", { until: goal.peek(), anew: !answer, check: checking.peek() });
    while (goesOn() && hasMore(answer, goal.peek()));
    if (mine === current) review.value = answer;
  } catch (error) {
    if (mine === current) refusal.value = messageOf(error);
  }
  asking.value = false;
}

effect(() => {
  void [run.value, checking.value];
  current = {};
  batch(() => {
    review.value = profile.value = undefined;
    refusal.value = "";
    resumeReview();
  });
});

machine.subscribe(({ phase, moves }) => {
  if (phase === "stopping" && moves.length === 1) limit.value = Math.max(review.peek()?.step ?? 0, BRIEF);
});

let lastMove = 0;
busy.subscribe(() => {
  lastMove = performance.now();
});

effect(() => {
  if (!behind.value || busy.value || asking.value) return;
  const timer = setTimeout(reviewSome, review.peek() ? lastMove + PAUSE_AFTER_MOVE - performance.now() : 0);
  return () => clearTimeout(timer);
});

effect(() => {
  const [at, mine] = [review.value, current];
  if (!at || behind.value || activePanel.value !== "profile") return;
  call("review.profile").then(
    (answer) => {
      if (mine === current) profile.value = answer ?? undefined;
    },
    (error) => mine === current && reportError(error),
  );
});

// A run that has finished shows its buffers, but what it did wrong matters more.
const finishedWrongly = computed(
  () => moment.value?.status === "finished" && findings.value.length + (review.value?.doubts.length ?? 0) > 0,
);
let announced: object | undefined;
effect(() => {
  if (!finishedWrongly.value || busy.value || announced === current) return;
  announced = current;
  if (activePanel.peek() === "memory") showPanel("findings");
});
