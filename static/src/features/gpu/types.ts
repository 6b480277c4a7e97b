// What the routes of "warpglass serve" answer (ptx/internal/cli/server/api.go).

export interface Tool {
  name: string;
  version: string;
  archs?: string[];
}

export interface Machine {
  gpu: { name: string; arch: string; driver: string } | null;
  gpuProblem?: string;
  assembler: Tool | null;
  disassembler: Tool | null;
  extractor: Tool | null;
  compiler: Tool | null;
  flags: { flag: string; label: string }[];
}

/** Its line is 0 if it concerns none. */
export interface Message {
  severity: "note" | "warning" | "error";
  line: number;
  message: string;
}

export interface KernelRun {
  name: string;
  milliseconds: number;
  registers: number;
  spillStores: number | null;
  spillLoads: number | null;
  shared: number;
  blocksPerSM: number;
  occupancy: number;
}

export interface DifferingElement {
  index: number;
  simulator: string;
  gpu: string;
  simulatorBits: string;
  gpuBits: string;
  ulp: string | null;
  writer: { line: number; block: number[]; thread: number[] } | null;
}

export interface Difference {
  buffer: string;
  type: string;
  count: number;
  differing: number;
  reasons: { cause: string; count: number; explanation: string; line?: number }[];
  first: DifferingElement[];
}

export interface Verification {
  verdict: "match" | "open" | "mismatch" | "incomplete";
  summary: string;
  device: string;
  kernels: KernelRun[];
  differences: Difference[];
  printed?: { onlySimulator: string[]; onlyGpu: string[] };
  stdout: string;
  diagnostics: Message[];
  case?: { ptx: string; launch: string; expected: string };
}

export interface Listing {
  name: string;
  lines: { address?: string; text: string; line?: number }[];
}

export interface Assembly {
  ok: boolean;
  log: string;
  diagnostics: Message[];
  kernels: { name: string; registers: number; stackFrame: number; spillStores: number; spillLoads: number; shared: number }[];
  sass: Listing[];
}

export interface Compilation {
  ok: boolean;
  compiler: string;
  log: string;
  diagnostics: Message[];
  ptx: string;
}
