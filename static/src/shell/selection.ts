// The one selection that every pane shows.

import { batch, computed, type ReadonlySignal } from "@preact/signals";
import type { Symbol as ModuleSymbol } from "go/page";
import type { Ref } from "go/reading";
import { saved } from "./saved";
import { summary } from "./summary";

const chosen = saved<Partial<Ref>>("function", {});
const line = saved("line", 0, Number.isInteger);
const functions = computed(() => summary.value?.symbols.filter(({ kind }) => kind !== "variable") ?? []);

/** The first kernel of some substance, since modules often begin with stubs. */
function likeliest(symbols: ModuleSymbol[]): ModuleSymbol | undefined {
  const kernels = symbols.filter(({ kind }) => kind === "kernel");
  const largest = kernels.reduce((size, kernel) => Math.max(size, kernel.size), 0);
  return kernels.find(({ size }) => size * 10 >= largest) ?? symbols[0];
}

/** The function on show. Its lines move with every edit. */
export const currentSymbol = computed(
  () =>
    functions.value.find(({ module, name }) => module === chosen.value.module && name === chosen.value.name) ??
    functions.value.find((symbol) => holds(symbol, line.peek())) ??
    likeliest(functions.value),
);

const currentKey = computed(() => currentSymbol.value && JSON.stringify([currentSymbol.value.module, currentSymbol.value.name]));

/** The function on show, which changes only when it is another one. */
export const currentFunction = computed((): Ref | undefined => {
  const [module, name]: [number?, string?] = JSON.parse(currentKey.value ?? "[]");
  return module && name !== undefined ? { module, name } : undefined;
});

/** The selected line, or 0. */
export const selectedLine: ReadonlySignal<number> = line;

function holds(symbol: ModuleSymbol, at: number): boolean {
  return symbol.line <= at && at <= symbol.endLine;
}

/** Selects a line in every pane, and shows the function that holds it. 0 selects nothing. */
export function selectLine(at: number): void {
  const current = currentSymbol.peek();
  const owner = current && holds(current, at) ? current : functions.peek().find((symbol) => holds(symbol, at));
  batch(() => {
    line.value = at;
    if (owner) selectFunction(owner, at);
  });
}

export function selectFunction({ module, name }: Ref, at = 0): void {
  batch(() => {
    if (chosen.peek().module !== module || chosen.peek().name !== name) chosen.value = { module, name };
    line.value = at;
  });
}
