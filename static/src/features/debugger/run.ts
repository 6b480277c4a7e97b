// The run and the moment in it. Moves are made one after another, each in as many slices as it needs.

import { batch, computed, effect, type ReadonlySignal, signal, untracked } from "@preact/signals";
import { edits } from "../../shell/document";
import { call, messageOf, simulatorCrash } from "../../shell/engine";
import { activePanel, showPanel } from "../../shell/registry";
import { saved } from "../../shell/saved";
import { selectFunction, selectLine } from "../../shell/selection";
import { openings, type Ref } from "../../shell/summary";
import { ensureLaunch, kernels, keyOf, launchKernel, ownLaunches, runSettings } from "../launch/launch";
import { breakpoints, type Problems, problems, shapedLike, watchpoints } from "./traps";
import type { Move, Progress, State } from "./types";

export interface Run {
  kernel: Ref;
  /** The kernels and OptiX programs that take part. */
  entries: string[];
  /** What `premises` was when it started. */
  premises: string;
}

const NOWHERE = { launch: "", step: 0, block: 0, warp: 0, lane: -1 };

/** Another object for every run. It ends when the code, the launch or the settings change. */
export const run = signal<Run | undefined>(undefined);
export const moment = signal<State | undefined>(undefined);
/** Set while a move takes longer than one slice. */
export const progress = signal<Progress | undefined>(undefined);
/** Why the latest move could not be made. */
export const failure = signal("");
/** Counts presses of Stop. */
export const stops = signal(0);

const waiting = signal<Move[]>([]);
export const busy: ReadonlySignal<boolean> = computed(() => waiting.value.length > 0);

/** The moment, for links and reloads. `launch` is the key of the kernel's launch, or "" if nothing runs. */
const bookmark = saved("moment", NOWHERE, shapedLike(NOWHERE));

let queue: Promise<unknown> = Promise.resolve();
/** The kernel that a step has brought on show, and the kernel whose run that was. */
let visit: { shown?: string; from: Ref } | undefined;

function premises(kernel: Ref): string {
  return JSON.stringify([openings.value, edits.value, runSettings.value, ownLaunches.value[keyOf(kernel)]]);
}

async function sendTraps(): Promise<void> {
  const answer = await call<Problems>("debug.traps", { breakpoints: breakpoints.value, watchpoints: watchpoints.value });
  if (run.peek()) problems.value = answer;
}

async function start(wanted: () => boolean): Promise<void> {
  if (visit && visit.shown === launchKernel.peek()?.name && visit.shown !== visit.from.name) selectFunction(visit.from);
  const launch = await ensureLaunch();
  const kernel = launchKernel.peek();
  if (!kernel || !wanted()) return;
  const [{ seed, ...limits }, assumed] = [runSettings.peek(), premises(kernel)];
  const state = await call<State>("debug.start", { kernel, seed, limits }, launch);
  batch(() => {
    run.value = { kernel, entries: state.entries, premises: assumed };
    moment.value = state;
  });
}

export function endRun(): void {
  if (!run.peek()) return;
  void call("debug.end");
  batch(() => {
    run.value = moment.value = problems.value = progress.value = undefined;
    waiting.value = [];
  });
}

function show(state: State, { kernel }: Run): void {
  const { step, block, warp, lane, line, fault } = state;
  batch(() => {
    moment.value = state;
    bookmark.value = { launch: keyOf(kernel), step, block, warp, lane };
    if (line || fault) selectLine(line || (fault?.line ?? 0));
    else if (launchKernel.peek()?.name !== kernel.name) selectFunction(kernel);
    visit = { shown: launchKernel.peek()?.name, from: kernel };
  });
}

/** Brings up the panel that shows what a move led to, unless the user is reading one about the whole run. */
function showOutcome(move: Move, before: State | undefined, after: State): void {
  if (move.kind === "moment" || move.kind === "origin" || move.kind === "seek") return;
  if (!["", "explain", "launch", "warp", "memory"].includes(activePanel.peek())) return;
  if (after.status === "finished" && (move.kind === "run" || move.kind === "continue")) showPanel("memory");
  else if (before?.status !== "running" || after.fault) activePanel.value = "warp";
}

async function perform(move: Move): Promise<State | undefined> {
  const [wanted, before] = [(): boolean => waiting.peek().includes(move), moment.peek()];
  if (!wanted()) return undefined;
  failure.value = "";
  if (!before) {
    const slow = setTimeout(() => (progress.value = { step: 0, blocksFinished: 0, blocks: 0 }), 200);
    await start(wanted).finally(() => clearTimeout(slow));
  }
  const current = run.peek();
  if (!current) return undefined;
  // The first step only brings the first instruction on show.
  const made = !before && ["step", "over", "out"].includes(move.kind) ? { kind: "seek", step: 0 } : move;
  type Slice = { progress: Progress; state?: State };
  let slice = await call<Slice>("debug.move", made);
  while (!slice.state && run.peek() === current) {
    progress.value = slice.progress;
    slice = wanted() ? await call<Slice>("debug.more") : { ...slice, state: await call<State>("debug.stop") };
  }
  if (!slice.state || run.peek() !== current) return undefined;
  show(slice.state, current);
  showOutcome(move, before, slice.state);
  return slice.state;
}

/** Makes a move, after starting a run if there is none. It gives undefined if it failed or was overtaken. */
export function makeMove(wish: Move): Promise<State | undefined> {
  const move = { ...wish };
  // A long move gives way to the user's next wish, and so do the earlier positions of a drag along the timeline.
  const kept = progress.peek() ? [] : waiting.peek().filter(({ kind }) => kind !== "seek" || move.kind !== "seek");
  waiting.value = [...kept, move];
  const done = queue
    .then(() => perform(move))
    .catch((error) => {
      if (waiting.peek().includes(move)) failure.value = messageOf(error);
      return undefined;
    })
    .finally(() =>
      batch(() => {
        progress.value = undefined;
        waiting.value = waiting.peek().filter((other) => other !== move);
      }),
    );
  queue = done;
  return done;
}

export function stop(): void {
  batch(() => {
    waiting.value = [];
    stops.value++;
  });
}

/** Runs from the start to the first breakpoint, or to the end. */
export function startRun(): Promise<State | undefined> {
  return makeMove({ kind: "run" });
}

/** Goes to just before the instruction that a warp executes as this step of the run. */
export function goToMoment({ step, block, warp, lane = -1 }: { step: number; block: number; warp: number; lane?: number }): void {
  void makeMove({ kind: "moment", step, block, warp, lane });
}

effect(() => {
  if (run.value) sendTraps().catch((error) => run.peek() && reportError(error));
});

effect(() => {
  const [current, selected] = [run.value, launchKernel.value];
  if (!current) return;
  const takesPart = !selected || (selected.module === current.kernel.module && current.entries.includes(selected.name));
  if (takesPart && current.premises === premises(current.kernel)) return;
  if (JSON.parse(current.premises)[0] === openings.peek()) bookmark.value = NOWHERE;
  endRun();
});

effect(() => {
  void [edits.value, launchKernel.value?.name, ownLaunches.value];
  failure.value = "";
});

simulatorCrash.subscribe((error) => {
  if (!error || !(run.peek() || busy.peek())) return;
  endRun();
  failure.value = `${error.message}. Your text is still here.`;
});

effect(() => {
  void openings.value;
  untracked(() => {
    const { launch, ...at } = bookmark.value;
    const kernel = kernels.value.find((symbol) => keyOf(symbol) === launch);
    visit = kernel && { shown: launchKernel.value?.name, from: kernel };
    endRun();
    waiting.value = [];
    if (kernel) goToMoment(at);
  });
});
