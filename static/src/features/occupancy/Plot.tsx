import { useSignal } from "@preact/signals";
import type { Curves, Step } from "go/occupancy";
import type { OccupancyView as Answer } from "go/views";
import type { JSX } from "preact";
import { count } from "../../ui/words";
import { percent } from "./percent";

export type Axis = keyof Curves;

const box = { width: 340, height: 150, left: 38, right: 326, top: 10, bottom: 128 };

const axes: Record<Axis, { title: string; unit: string; grain: number; least: number; tick: (end: number) => number }> = {
  block: { title: "Block size", unit: "threads", grain: 32, least: 32, tick: () => 256 },
  registers: { title: "Registers", unit: "per thread", grain: 1, least: 1, tick: (end) => (end > 64 ? 32 : 8) },
  shared: { title: "Shared memory", unit: "bytes", grain: 256, least: 0, tick: (end) => (end > 100_000 ? 32 : 16) * 1024 },
};

const warpsAt = (steps: Step[], value: number): number => steps.find((step) => value <= step.to)?.warps ?? 0;

/** Occupancy against one figure. The dot is the kernel, and the ring is where another block fits. */
export function Plot({ answer, axis, onPick }: { answer: Answer; axis: Axis; onPick?: (value: number) => void }): JSX.Element {
  const pointed = useSignal<number | undefined>(undefined);
  const { report, curves } = answer;
  const { title, unit, grain, least, tick } = axes[axis];
  const steps = curves[axis];
  const end = steps.at(-1)?.to ?? 1;
  const share = (value: number): number => warpsAt(steps, value) / report.maxWarpsPerSM;
  const x = (value: number): number => box.left + ((box.right - box.left) * Math.min(value, end)) / end;
  const y = (part: number): number => box.bottom - (box.bottom - box.top) * part;
  const valueAt = (event: MouseEvent): number => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    const along = (((event.clientX - left) / width) * box.width - box.left) / (box.right - box.left);
    return Math.max(least, Math.min(end, Math.round((along * end) / grain) * grain));
  };
  const line = steps.map((step, i) => `${i ? "V" : `M${box.left} `}${y(share(step.to))}H${x(step.to)}`).join("");
  const ticks = Array.from({ length: Math.floor(end / tick(end)) + 1 }, (_, i) => i * tick(end));
  const next = axis === "block" ? undefined : report.next?.[axis];
  const shown = pointed.value ?? report[axis];
  return (
    <figure class="occupancy-plot">
      <figcaption>
        <b>{title}</b>
        <span>
          {count(shown)} {unit}: {percent(share(shown))}
        </span>
      </figcaption>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the calculator's fields set the same figures by keyboard */}
      <svg
        viewBox={`0 0 ${box.width} ${box.height}`}
        role="img"
        aria-label={`Occupancy against ${title.toLowerCase()}: ${steps.map((step) => `${percent(share(step.to))} up to ${step.to}`).join(", ")}`}
        class={onPick && "occupancy-pickable"}
        onPointerMove={(event) => {
          pointed.value = valueAt(event);
        }}
        onPointerLeave={() => {
          pointed.value = undefined;
        }}
        onClick={(event) => onPick?.(valueAt(event))}
      >
        {[0, 0.25, 0.5, 0.75, 1].map((part) => (
          <g key={part}>
            <path class="occupancy-grid" d={`M${box.left} ${y(part)}H${box.right}`} />
            <text x={box.left - 6} y={y(part) + 3.5} text-anchor="end">
              {percent(part)}
            </text>
          </g>
        ))}
        {ticks.map((value) => (
          <text key={value} x={x(value)} y={box.bottom + 16} text-anchor="middle">
            {axis === "shared" && value ? `${value / 1024}K` : value}
          </text>
        ))}
        <path class="occupancy-area" d={`${line}V${box.bottom}H${box.left}Z`} />
        <path class="occupancy-line" d={line} />
        <path class="occupancy-rule" d={`M${x(shown)} ${box.top}V${box.bottom}`} />
        {next !== undefined && share(next) > report.occupancy && (
          <circle class="occupancy-next" cx={x(next)} cy={y(share(next))} r="4" />
        )}
        <circle class="occupancy-now" cx={x(report[axis])} cy={y(report.occupancy)} r="4.5" />
      </svg>
    </figure>
  );
}
