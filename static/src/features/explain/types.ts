// What the engine says about the code (ptx/internal/explain/annotate). An empty list may arrive as null.

export interface Badge {
  text: string;
  tone?: "warning" | "good" | "info";
  detail?: string;
}

export interface Remark {
  line: number;
  text?: string;
  badges?: Badge[];
  live?: number;
  peak?: boolean;
}

export interface Share {
  category: string;
  count: number;
}

export interface Advice {
  kind: string;
  line: number;
  lines: number[];
  message: string;
  remedy: string;
}

export interface Idiom {
  name: string;
  detail?: string;
  about: string;
  line: number;
  ranges: [first: number, last: number][];
  instructions: number;
  folds: boolean;
  cold?: boolean;
}

export interface Loop {
  line: number;
  caption?: string;
}

export interface Call {
  callee: string;
  title: string;
  line: number;
  sites: number;
  depth: number;
  indirect?: boolean;
  external?: boolean;
  recursive?: boolean;
  more?: boolean;
}

export interface OptiXVariable {
  name: string;
  type: string;
  semantic?: string;
  line: number;
}

export interface Overview {
  name: string;
  title: string;
  kind: string;
  skipped?: string;
  shape: string;
  shapeSource: string;
  parameters: { name: string; shown: string; type: string; line: number }[] | null;
  advice: Advice[] | null;
  idioms: Idiom[] | null;
  loops: Loop[] | null;
  mix: Share[] | null;
  calls: Call[] | null;
  runtimeCalls: { line: number; name: string }[] | null;
  optixVariables: OptiXVariable[] | null;
  pressure: { peak: number; peakLine: number };
  profile: Remark[] | null;
  counts: Record<string, number>;
}

export interface Statement {
  title: string;
  text: string;
  manual?: string;
  details?: { term: string; text: string; manual?: string }[];
}

export interface Register {
  name: string;
  shown: string;
  written?: boolean;
  value?: string;
  lines?: number[];
  uniform?: boolean;
}

export interface Branch {
  divergent: boolean;
  verdict: string;
  why?: { line: number; text: string }[];
  rejoinLine?: number;
}

export interface Access {
  space: string;
  bytes: number;
  kind: string;
  label: string;
  verdict: string;
}

export interface LineFacts {
  statements: Statement[];
  value?: string;
  live?: number;
  registers?: Register[];
  branches?: Branch[];
  accesses?: Access[];
  arguments?: { name: string; value: string }[];
  idioms?: Idiom[];
  advice?: Advice[];
  loop?: Loop;
  block?: { firstLine: number; lastLine: number; mix: Share[] };
  variable?: OptiXVariable;
  flow?: { from?: Remark[]; notes?: Remark[]; to?: Remark[] };
}
