import type { Signal } from "@preact/signals";
import type { JSX } from "preact";

const [NARROWEST, WIDEST] = [12, 70];

/** Drags the width of the pane on one side of it, as a percentage of the page. */
export function Splitter({ label, share, side }: { label: string; share: Signal<number>; side: "left" | "right" }): JSX.Element {
  function resize(percent: number): void {
    share.value = Math.round(Math.min(Math.max(percent, NARROWEST), WIDEST) * 10) / 10;
  }
  return (
    <hr
      class="splitter"
      tabIndex={0}
      aria-label={label}
      aria-orientation="vertical"
      aria-valuenow={share.value}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        if (currentTarget.hasPointerCapture(pointerId))
          resize((100 * (side === "left" ? clientX : innerWidth - clientX)) / innerWidth);
      }}
      onKeyDown={({ key }) => resize(share.value + ({ ArrowLeft: -2, ArrowRight: 2 }[key] ?? 0) * (side === "left" ? 1 : -1))}
    />
  );
}
