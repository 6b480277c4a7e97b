// What the annotations depend on besides the text: layers, the user's names and the block's shape.

import { computed, effect, type ReadonlySignal } from "@preact/signals";
import type { Options } from "go/annotate";
import { call } from "../../shell/engine";
import { preference } from "../../shell/preference";
import { savedWork, scoped } from "../../shell/saved";
import { currentFunction, currentSymbol } from "../../shell/selection";
import { openings } from "../../shell/summary";
import { layoutOptions } from "../graph/drawing";
import { keyOf, launchText, ownLaunch } from "../launch/launch";

export const LAYERS = {
  values: ["Key values", "indices, loads, stores, conditions and loops as CUDA"],
  steps: ["Every value", "an expression on each line"],
  words: ["Plain words", "a sentence wherever there is no expression"],
  divergence: ["Divergence", "which branches can split a warp"],
  memory: ["Memory", "strides and bank conflicts"],
  idioms: ["Idioms", "compiler patterns, named and foldable"],
  registers: ["Live registers", "in the gutter, with the peak"],
  mix: ["Instruction mix", "of each block"],
} as const;

export type Layer = keyof typeof LAYERS;
type Names = Record<string, string>;

/** A function with more instructions would delay the graph, and is analysed only when the user asks. */
const ANALYSED_UNASKED = 10_000;

const chosenLayers = preference("layers", "values divergence memory idioms");
export const layers = computed(() => (Object.keys(LAYERS) as Layer[]).filter((layer) => chosenLayers.value.includes(layer)));

export function showLayer(layer: Layer, shown: boolean): void {
  chosenLayers.value = [...layers.peek().filter((other) => other !== layer), ...(shown ? [layer] : [])].join(" ");
}

const holdsOnly = (value: unknown, valid: (item: unknown) => boolean): boolean =>
  typeof value === "object" && value !== null && !Array.isArray(value) && Object.values(value).every(valid);

const renames = savedWork<Record<string, Names>>("renames", "names", {}, (stored) =>
  holdsOnly(stored, (names) => holdsOnly(names, (name) => typeof name === "string")),
);
const functionKey = computed(() => (currentFunction.value ? keyOf(currentFunction.value) : ""));
export const ownNames = computed((): Names => renames.value[functionKey.value] ?? {});

/** Renames a parameter or register of the function on show. An empty name takes that back. The engine may refuse. */
export async function rename(name: string, to: string): Promise<void> {
  const [key, opened] = [functionKey.peek(), openings.peek()];
  const changed = (): Names => {
    const { [name]: _, ...others } = renames.peek()[key] ?? {};
    return to && to !== name ? { ...others, [name]: to } : others;
  };
  await call("explain.checkRename", { ...currentFunction.peek(), annotations: { renames: changed() }, word: name });
  if (opened === openings.peek()) renames.value = { ...renames.peek(), [key]: changed() };
}

function launchedBlock(): Options["block"] | undefined {
  try {
    const file = JSON.parse(launchText.value);
    const step = (file.steps ?? [file]).find(({ kernel }: { kernel: string }) => kernel === currentFunction.value?.name);
    const [x, y = 1, z = 1] = step.block;
    const possible = [x, y, z].every((size) => Number.isInteger(size) && size > 0) && x * y * z <= 1024;
    return possible ? [x, y, z] : undefined;
  } catch {
    return undefined; // no launch yet, one for another kernel, or one that the Launch panel is complaining about
  }
}

/** Like computed, but its value stays the same object for as long as its JSON does. */
function steady<T>(compute: () => T): ReadonlySignal<T> {
  const json = computed(() => JSON.stringify([compute()]));
  return computed(() => JSON.parse(json.value)[0]);
}

const block = steady(launchedBlock);
const allowed = scoped<string | undefined>(undefined);
const largest = computed(() => (allowed.value === functionKey.value ? Number.MAX_SAFE_INTEGER : ANALYSED_UNASKED));
export const tooLarge = computed(() => (currentSymbol.value?.size ?? 0) > largest.value);

export function analyseAnyway(): void {
  allowed.value = functionKey.peek();
}

const annotations = steady(() => ({
  block: block.value ?? undefined,
  blockAssumed: Boolean(block.value) && ownLaunch.value === undefined,
  renames: ownNames.value,
  layers: layers.value,
}));

/** What every explain call starts from. */
export const request = computed(() => ({ ...currentFunction.value, annotations: annotations.value, largest: largest.value }));

effect(() => {
  layoutOptions.value = { annotations: tooLarge.value ? { layers: [] } : annotations.value };
});
