// Demangled names, asked for only when one is on show.

import { signal } from "@preact/signals";
import { call } from "./engine";

export interface ReadableName {
  short: string;
  full: string;
}

const known = new Map<string, ReadableName>();
const arrivals = signal(0);
let wanted: string[] = [];

async function demangle(): Promise<void> {
  const symbols = wanted;
  wanted = [];
  const names = await call<ReadableName[]>("demangle", symbols).catch(() => []);
  for (const [i, name] of names.entries()) known.set(symbols[i] as string, name);
  arrivals.value++;
}

/** Gives the symbol itself at first; a component or computed that asked runs again when the name is here. */
export function readableName(symbol: string): ReadableName {
  void arrivals.value;
  let name = known.get(symbol);
  if (!name) {
    name = { short: symbol, full: symbol };
    known.set(symbol, name);
    if (wanted.push(symbol) === 1) queueMicrotask(demangle);
  }
  return name;
}
