// What other features paint over the graph without a new layout. Everything is placed by line, so
// they need to know nothing of blocks or folds.

import { signal } from "@preact/signals";

/** An edge, by any line of the block that it leaves and any line of the block that it enters. */
export interface EdgeEnds {
  from: number;
  to: number;
}

export interface Overlay {
  /** The line about to run. The view follows it. */
  current?: number;
  /** Lanes that now stand at a line; bit n of a mask is lane n. */
  lanes?: { line: number; mask: number; waiting?: boolean }[];
  /** Lanes that went along an edge. */
  edgeLanes?: (EdgeEnds & { mask: number })[];
  /** From 0 to 1. A block, or a folded part, is as hot as its hottest line. */
  heat?: { line: number; heat: number }[];
  edgeCounts?: (EdgeEnds & { count: number })[];
}

export const overlays = signal<Record<string, Overlay | undefined>>({});

/** Replaces a feature's overlay, or removes it. */
export function setGraphOverlay(feature: string, overlay: Overlay | undefined): void {
  overlays.value = { ...overlays.peek(), [feature]: overlay };
}
