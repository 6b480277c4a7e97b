/** The engine's answers on occupancy; ptx/internal/buildlog/occupancy describes each field. */

export interface Query {
  arch: string;
  registers: number;
  shared: number;
  block: number;
  barriers?: number;
}

export interface Result {
  blocksPerSM: number;
  warpsPerSM: number;
  occupancy: number;
  limitedBy: string[];
  limit: string;
  next?: { registers: number; shared: number; blocksPerSM: number; advice: string };
}

export interface Report extends Query, Result {
  maxWarpsPerSM: number;
  limits: { resource: string; name: string; blocks: number }[];
  advice: string[];
}

export interface Step {
  to: number;
  warps: number;
}

export type Axis = "block" | "registers" | "shared";

export interface Answer {
  report: Report;
  curves: Record<Axis, Step[]>;
}

export interface Arch {
  name: string;
  gpus: string;
  warps: number;
  blocks: number;
  registers: number;
  registersPerThread: number;
  shared: number;
  sharedPerBlock: number;
}
