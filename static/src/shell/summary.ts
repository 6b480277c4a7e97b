// What the engine found in the open text (ptx/internal/page/document.go).

import { signal } from "@preact/signals";

export type Kind = "ptx" | "log" | "cuda" | "unknown";

/** Lines and columns count from 1, and are those of the editor. */
export interface Diagnostic {
  severity: "note" | "warning" | "error";
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  message: string;
}

/** Names a function, as the engine's calls take it. */
export interface Ref {
  module: number;
  name: string;
}

export interface ModuleSymbol extends Ref {
  kind: "kernel" | "function" | "variable";
  detail: string;
  size: number;
  line: number;
  endLine: number;
}

export interface Summary {
  kind: Kind;
  setAside: string[];
  advice: string;
  unwrapped: boolean;
  diagnostics: Diagnostic[];
  modules: { version: string; target: string }[];
  symbols: ModuleSymbol[];
}

/** Replaced each time that the engine has read the text, so after every edit. */
export const summary = signal<Summary | undefined>(undefined);

/** Counts the texts that have been opened. An edit leaves it alone. */
export const openings = signal(0);
