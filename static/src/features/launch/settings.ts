// The seed and the limits of a run.

import { savedWork } from "../../shell/saved";

/** Zero stands for the default. The limits have the names and units of the engine's sim.Limits. */
export interface RunSettings {
  seed: number;
  instructions: number;
  memory: number;
  heap: number;
  callDepth: number;
  output: number;
}

export interface Setting {
  name: keyof RunSettings;
  label: string;
  unit: string;
  scale: number;
  /** In units, as is `most`. */
  usual: number;
  most: number;
}

const MIB = 2 ** 20;

export const settings: Setting[] = [
  { name: "seed", label: "Seed", unit: "the order of warps", scale: 1, usual: 0, most: Number.MAX_SAFE_INTEGER },
  { name: "instructions", label: "Instructions", unit: "millions, by warp", scale: 1e6, usual: 250, most: 1e6 },
  // WebAssembly has 4 GiB in all.
  { name: "memory", label: "Memory", unit: "MiB", scale: MIB, usual: 1024, most: 2048 },
  { name: "heap", label: "Heap", unit: "MiB, for malloc", scale: MIB, usual: 8, most: 1024 },
  { name: "callDepth", label: "Call depth", unit: "nested calls", scale: 1, usual: 1024, most: 1e6 },
  { name: "output", label: "Output", unit: "MiB, from printf", scale: MIB, usual: 1, most: 64 },
];

export function allows({ scale, most }: Setting, value: unknown): boolean {
  return Number.isInteger(value) && Number(value) >= 0 && Number(value) <= most * scale;
}

export const runSettings = savedWork<RunSettings>(
  "runSettings",
  "run's settings",
  { seed: 0, instructions: 0, memory: 0, heap: 0, callDepth: 0, output: 0 },
  (stored) => settings.every((setting) => allows(setting, (stored as Partial<RunSettings> | null)?.[setting.name])),
);
