// What the engine's checkers and profiler give. ptx/internal/sanitize/finding and ptx/internal/profile describe the fields.

export interface Side {
  line: number;
  source?: string;
  step: number;
  blockIndex: number;
  warp: number;
  lane: number;
}

export interface Finding extends Side {
  kind: string;
  message: string;
  other?: Side;
  count: number;
}

export interface Review {
  step: number;
  complete: boolean;
  findings: Finding[];
  unchecked: string[];
}

export interface Counts {
  executions: number;
  lanes: number;
  branches?: number;
  divergent?: number;
  globalRequests?: number;
  sectors?: number;
  idealSectors?: number;
  sharedRequests?: number;
  wavefronts?: number;
  idealWavefronts?: number;
}

export interface Line extends Counts {
  line: number;
  mnemonic: string;
  source?: string;
}

export interface Profile {
  total: Counts;
  lines: Line[];
  edges: { from: number; to: number; count: number }[];
  counters: Record<string, number>;
}

export interface Picture {
  shared: boolean;
  summary: string;
  advice: string;
  columns: number;
  width: number;
  rows: { column: number; lanes: number[]; element: string }[][];
  step: number;
  block: number;
  warp: number;
}
