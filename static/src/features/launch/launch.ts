// The launch for the selected kernel: the user's own if there is one, or else the inferred one.

import { batch, computed, effect, type ReadonlySignal } from "@preact/signals";
import type { Sizes } from "go/guess";
import type { Symbol as ModuleSymbol } from "go/page";
import type { Ref } from "go/reading";
import { textRead } from "../../shell/document";
import { call, callText, messageOf } from "../../shell/engine";
import { notify } from "../../shell/notices";
import { saved, savedWork, scoped } from "../../shell/saved";
import { currentSymbol, selectFunction } from "../../shell/selection";
import { openings, summary } from "../../shell/summary";
import { runSettings } from "./settings";

export { type RunSettings, runSettings } from "./settings";

interface Guess {
  file?: string;
  sizes?: Sizes;
  notes?: string[];
  error?: string;
}

/** The graph is drawn, and a burst of typing ends, before inference starts by itself. */
const INFERENCE_DELAY = 400;

const isText = (value: unknown): boolean => typeof value === "string";

/** The launch files that the user has edited or opened, by `keyOf` their kernel. */
export const ownLaunches = savedWork<Record<string, string>>(
  "launches",
  "launch",
  {},
  (stored) => typeof stored === "object" && stored !== null && Object.values(stored).every(isText),
);

const ownSizes = savedWork<Record<string, Sizes | undefined>>("guessedSizes", "launch", {});

export function keyOf({ module, name }: Ref): string {
  return `${module}:${name}`;
}

export const kernels = computed(() => summary.value?.symbols.filter(({ kind }) => kind === "kernel") ?? []);

let lastKey = "";

/** The selected kernel. While a device function is on show, it is the kernel that was selected before. */
export const launchKernel = computed((): ModuleSymbol | undefined => {
  const current = currentSymbol.value;
  const neighbours = kernels.value.filter(({ module }) => module === current?.module);
  const kernel = current?.kind === "kernel" ? current : (neighbours.find((other) => keyOf(other) === lastKey) ?? neighbours[0]);
  lastKey = kernel ? keyOf(kernel) : lastKey;
  return kernel;
});

export const launchKey = computed(() => (launchKernel.value ? keyOf(launchKernel.value) : ""));
export const ownLaunch = computed((): string | undefined => ownLaunches.value[launchKey.value]);

const inferred = scoped<Record<string, Guess>>({});
const fitted = scoped<Guess>({});

/** What was last inferred for the kernel. After an edit of the code it stays until the next is ready. */
export const inference = computed((): Guess | undefined => inferred.value[launchKey.value]);

/** The text of the launch file, or "" while there is none. */
export const launchText: ReadonlySignal<string> = computed(() => ownLaunch.value ?? inference.value?.file ?? "");

export const guessedSizes = computed(
  (): Sizes => (ownLaunch.value === undefined ? inference.value?.sizes : ownSizes.value[launchKey.value]) ?? {},
);

/** What the user should know about the guessed parts of the launch. */
export const launchNotes = computed(() => [inference.value, fitted.value].find((g) => g?.file === launchText.value)?.notes ?? []);

let editing: Promise<void> = Promise.resolve();
let latest: { basis: unknown[]; done?: Promise<Guess | undefined> } = { basis: [] };

const basis = (): unknown[] => [launchKey.peek(), summary.peek(), ownLaunch.peek(), editing];
const isCurrent = (job: typeof latest): boolean => job === latest && basis().every((part, i) => part === job.basis[i]);

async function guess(job: typeof latest, { module, name }: Ref): Promise<Guess | undefined> {
  await editing;
  const [key, file] = [launchKey.peek(), ownLaunch.peek()];
  const sizes = file === undefined ? undefined : guessedSizes.peek();
  const request = { module, name, sizes, memory: runSettings.peek().memory };
  let outcome: Guess | null = sizes && Object.keys(sizes).length === 0 ? {} : null;
  while (!outcome && isCurrent(job)) {
    outcome = await call("launch.guess", request, file).catch((error) => ({ error: messageOf(error) }));
  }
  if (!outcome || !isCurrent(job)) {
    job.basis = [];
    return undefined;
  }
  if (!sizes) inferred.value = { ...inferred.peek(), [key]: outcome };
  else fitted.value = outcome;
  if (sizes && outcome.file && JSON.stringify(outcome.sizes) !== JSON.stringify(sizes))
    keepLaunch(outcome.file, key, outcome.sizes);
  job.basis = basis();
  return outcome;
}

/**
 * Infers the kernel's launch, or fits the guessed sizes of its own, unless that is done or under way.
 * It gives undefined if the code, the selection or the launch changes meanwhile.
 */
export function settle(): Promise<Guess | undefined> | undefined {
  const kernel = launchKernel.peek();
  if (kernel && !isCurrent(latest)) {
    latest = { basis: basis() };
    latest.done = guess(latest, kernel);
  }
  return latest.done;
}

effect(() => {
  if (!launchKernel.value || ownLaunch.value !== undefined) return;
  const timer = setTimeout(settle, INFERENCE_DELAY);
  return () => clearTimeout(timer);
});

/** Returns the launch file for the code as it stands now, or fails with the reason why there is none. */
export async function ensureLaunch(): Promise<string> {
  for (;;) {
    await textRead();
    if (!launchKernel.peek()) throw new Error("There is no kernel (.entry) to launch.");
    const outcome = await settle();
    if (!outcome || !isCurrent(latest)) continue;
    if (outcome.error && ownLaunch.peek() === undefined) throw new Error(outcome.error);
    return launchText.peek();
  }
}

/** Keeps a launch as a kernel's own, with the sizes in it that are still guessed. Undefined goes back to the inferred one. */
export function keepLaunch(text: string | undefined, key = launchKey.peek(), sizes?: Sizes): void {
  const { [key]: _, ...others } = ownLaunches.peek();
  batch(() => {
    ownLaunches.value = text === undefined ? others : { ...others, [key]: text };
    ownSizes.value = { ...ownSizes.peek(), [key]: sizes };
  });
}

/** The kernels of a launch file's steps, as it names them. */
export function kernelsIn(text: string): string[] {
  try {
    const file = JSON.parse(text);
    return (file.steps ?? [file]).map((step: { kernel?: unknown }) => String(step.kernel));
  } catch {
    return []; // the panel will say what is wrong with it
  }
}

/** Selects the first of these kernels, unless the selected one is among them. */
export function selectKernel(names: string[]): void {
  const named = kernels.peek().find(({ name }) => name === names[0]);
  if (named && !names.includes(launchKernel.peek()?.name ?? "")) selectFunction(named);
}

/** Uses a launch file for the kernel that it names, and selects that kernel. */
export function setLaunch(text: string): void {
  selectKernel(kernelsIn(text));
  keepLaunch(text);
}

type Edit = [key: string, field: string, text: string];

/** What has been typed and the engine has yet to apply, so that a reload meanwhile loses nothing. */
const unapplied = saved<Edit[]>(
  "launchEdits",
  [],
  (stored) => Array.isArray(stored) && stored.every((edit) => Array.isArray(edit) && edit.length === 3 && edit.every(isText)),
);

/** Applies what was typed into one of the form's inputs. Edits are applied in order. */
export function editLaunch(field: string, text: string): void {
  const [key, module, opening] = [launchKey.peek(), launchKernel.peek()?.module, openings.peek()];
  const [shown, shownSizes] = [launchText.peek(), guessedSizes.peek()];
  const edit: Edit = [key, field, text];
  unapplied.value = [...unapplied.peek().filter((other) => other[0] !== key || other[1] !== field), edit];
  editing = editing
    .then(async () => {
      const { [field]: _, ...sizes } = ownSizes.peek()[key] ?? shownSizes;
      const edited = await callText("launch.edit", { module, field, text }, ownLaunches.peek()[key] ?? shown);
      if (opening === openings.peek()) keepLaunch(edited, key, sizes);
    })
    .catch((error) => notify(messageOf(error)))
    .then(() => {
      unapplied.value = unapplied.peek().filter((other) => other !== edit);
    });
  void editing.then(settle);
}

openings.subscribe(async () => {
  const edits = unapplied.peek();
  if (edits.length === 0 || !(await ensureLaunch().catch(() => ""))) return;
  for (const edit of edits) if (edit[0] === launchKey.peek() && unapplied.peek().includes(edit)) editLaunch(edit[1], edit[2]);
});
