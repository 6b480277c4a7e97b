import type { JSX } from "preact";

export const LANES = Array.from({ length: 32 }, (_, lane) => lane);

export function hasLane(mask: number, lane: number): boolean {
  return ((mask >>> lane) & 1) === 1;
}

export function lanesOf(mask: number): number[] {
  return LANES.filter((lane) => hasLane(mask, lane));
}

/** A warp as a row of cells: filled for the lanes in `mask`, hollow for the others in `live`, and a dot for the rest. */
export function LaneStrip({ mask, live }: { mask: number; live: number }): JSX.Element {
  const cells = (lanes: number, shape: string): string =>
    lanesOf(lanes)
      .map((lane) => `M${lane * 7 + (lane >> 3) * 2} 0${shape}`)
      .join("");
  return (
    <svg class="debugger-strip" viewBox="0 0 230 12" role="img" aria-label={`${lanesOf(mask).length} of 32 lanes`}>
      <path class="debugger-on" d={cells(mask, "h6v12h-6z")} />
      <path class="debugger-off" d={cells(live & ~mask, "m.5 .5h5v11h-5z")} />
      <path class="debugger-gone" d={cells(~live, "m2 5h2v2h-2z")} />
    </svg>
  );
}

export function liveLanes(splits: { mask: number }[]): number {
  return splits.reduce((all, { mask }) => all | mask, 0);
}
