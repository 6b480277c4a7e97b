// What the engine's debugger takes and gives. ptx/internal/debug describes the fields.

export interface Moment {
  step: number;
  kernel: number;
  block: number;
  warp: number;
  lane: number;
}

/** A register or a memory cell. Its other fields only travel back to the engine. */
export interface Place extends Moment {
  offset: number;
}

export type WarpMove = "continue" | "step" | "over" | "out" | "barrier" | "line";

export interface Move extends Partial<Moment> {
  kind: WarpMove | "any" | "run" | "seek" | "moment" | "warp" | "lane" | "origin";
  backward?: boolean;
  line?: number;
  lines?: number[];
  place?: Place;
}

export interface Split {
  mask: number;
  lanes: string;
  line: number;
  waitsFor: string;
}

export interface Origin {
  name: string;
  value: string;
  line: number;
  at: Moment;
  instruction: string;
  thread: string;
  note: string;
  inputs: { name: string; value: string; role: string; place: Place }[];
}

export interface State extends Moment {
  reason: string;
  known: number;
  ended: boolean;
  status: "running" | "finished" | "faulted";
  fault?: { kind: string; line: number; message: string };
  threadInstructions: number;
  historyBytes: number;
  kernels: { name: string; blocks: number; warps: number }[];
  entries: string[];
  caveats: string[];
  line: number;
  active: number;
  guarded: number;
  exist: number;
  splits: Split[];
  stack: { function: string; line: number; depth: number }[];
  blockId: string;
  warps: { line: number; status: string; waits: boolean }[];
  origin?: Origin;
}

export interface Progress {
  step: number;
  blocksFinished: number;
  blocks: number;
}

export interface Stretch {
  step: number;
  last: number;
  count: number;
  line: number;
  endLine: number;
  mask: number;
  live: number;
  lanes: string;
  depth: number;
  barrier: boolean;
}

export interface Course {
  stretches: Stretch[];
  earlier: boolean;
  later: boolean;
  edges: { from: number; to: number; mask: number }[];
}

export interface Register {
  name: string;
  type: string;
  result: boolean;
  changed: number;
  place: Place;
  values: string[];
  was: string[];
  summary: string;
}

export interface Region {
  space: string;
  name: string;
  label: string;
  size: number;
  type: string;
  shape: number[] | null;
  buffer: boolean;
}

/** A region, read as elements of one type. */
export interface MemoryView {
  space: string;
  name: string;
  lane: number;
  type: string;
}
