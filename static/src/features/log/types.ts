/** The engine's answers on build logs; ptx/internal/buildlog describes each field. */

import type { Query, Result } from "../occupancy/types";

export type Figure = "registers" | "shared" | "barriers" | "stackFrame" | "totalStack" | "spillStores" | "spillLoads";

export interface Field {
  name: string;
  value: string;
  line: number;
}

/** One record of a kernel or device function. */
export interface Row extends Partial<Record<Figure, number>> {
  name: string;
  demangled: string;
  short: string;
  arch?: string;
  output?: string;
  fields?: Field[];
  line: number;
  frameLine?: number;
  usageLine?: number;
  uncertain?: boolean;
  /** The index of the kernel that it was compiled for: its own for a kernel, -1 for none. */
  kernel: number;
}

export type Severity = "note" | "warning" | "error" | "fatal";

export interface Message {
  severity: Severity;
  line: number;
  message: string;
  demangled?: string;
  tool?: string;
  source?: string;
  sourceLine?: number;
  arch?: string;
  explanation?: string;
  try?: string;
}

export interface Contents {
  rows: Row[];
  messages: Message[] | null;
  cause: number;
  modules: { output?: string; fields: Field[] }[];
}

export interface Summary {
  failed: boolean;
  cutAt?: number;
  verdict: string;
  findings: string[];
  kernels: number;
  functions: number;
  archs: string[];
  errors: number;
  warnings: number;
}

export interface Fit extends Result {
  needs: Query;
  rows: number[];
}

export interface Log extends Contents {
  text: string;
  messages: Message[];
  summary: Summary;
  block: number;
  fits: Map<Row, Fit>;
}

export type Verdict = "worse" | "mixed" | "better" | "appeared" | "went";

export interface Change {
  verdict: Verdict;
  name: string;
  short: string;
  kernel?: string;
  arch?: string;
  figures: { figure: string; before: number; after: number; lineBefore?: number; lineAfter?: number }[];
}

export interface Comparison {
  changes: Change[];
  unchanged: number;
  newMessages: Message[];
  goneMessages: Message[];
}

/** Something that a log says about a line of PTX. `index` is that of its row or message. */
export interface Mark {
  line: number;
  index: number;
  severity: Severity;
  text: string;
}

export interface Joined {
  figures: Mark[];
  messages: Mark[];
  related: boolean;
}
