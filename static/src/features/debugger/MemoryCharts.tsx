// A region of memory as a plot and as a picture.

import { useSignal } from "@preact/signals";
import type { MemoryQuery } from "go/debug";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { useCall } from "../../ui/useCall";
import { count } from "../../ui/words";
import { ElementField, type MemoryProps } from "./MemoryTable";
import { NumberField } from "./widgets";

const PLOT_POINTS = 512;
const PICTURE_SIDE = 256;
/** From dark to light, so that the order survives without colour. */
const RAMP = [
  [24, 24, 70],
  [36, 96, 160],
  [40, 170, 150],
  [250, 232, 110],
];

function useSamples(name: "debug.plot" | "debug.picture", query: Partial<MemoryQuery>, state: unknown): Float64Array {
  const bytes = useCall(name, query, [state]).value;
  return useMemo(() => new Float64Array(bytes?.buffer ?? new ArrayBuffer(0)), [bytes]);
}

function rangeOf(samples: Float64Array): [low: number, high: number] {
  const finite = samples.filter(Number.isFinite);
  return finite.length > 0 ? [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))] : [0, 0];
}

/** Where a value lies in a range, from 0 to 1. The halves keep the widest range of doubles finite. */
function share(x: number, [low, high]: [number, number]): number {
  return low === high ? 0.5 : (x / 2 - low / 2) / (high / 2 - low / 2);
}

function brief(x: number): string {
  return Number.isSafeInteger(x) ? count(x) : String(Number(x.toPrecision(4)));
}

/** Where in an element a click fell, as shares of its width and height. */
function clickedAt({ currentTarget, clientX, clientY }: MouseEvent): [x: number, y: number] {
  const { left, top, width, height } = (currentTarget as Element).getBoundingClientRect();
  const inside = (part: number): number => Math.max(0, Math.min(part, 0.9999));
  return [inside((clientX - left) / width), inside((clientY - top) / height)];
}

export function Plot({ state, region, view, length, chosen }: MemoryProps): JSX.Element {
  const samples = useSamples("debug.plot", { ...view, count: PLOT_POINTS }, state);
  const [range, points] = [rangeOf(samples), samples.length / 4];
  const trace = (series: number): string => {
    let [path, pen] = ["", "M"];
    for (let i = 0; i < points; i++) {
      const [low = NaN, high = NaN] = [...samples.subarray(4 * i + series, 4 * i + series + 2)].map(
        (x) => 100 - 100 * share(x, range),
      );
      if (!Number.isNaN(low)) path += `${pen}${i} ${low.toFixed(1)}V${high.toFixed(1)}h1`;
      pen = Number.isNaN(low) ? "M" : "L";
    }
    return path;
  };
  return (
    <figure class="debugger-plot">
      <span>{brief(range[1])}</span>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the Element field does the same */}
      <svg
        viewBox={`0 -2 ${points || 1} 104`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${region.label} by index, from ${brief(range[0])} to ${brief(range[1])}`}
        onClick={(event) => (chosen.value = Math.floor(clickedAt(event)[0] * length))}
      >
        <path class="debugger-before" d={trace(2)} />
        <path class="debugger-now" d={trace(0)} />
        {chosen.value >= 0 && <path class="debugger-cursor" d={`M${((chosen.value + 0.5) / length) * points} -2v104`} />}
      </svg>
      <span>{brief(range[0])}</span>
      <figcaption class="row">
        <ElementField length={length} chosen={chosen} />
        <span class="debugger-key-now">now</span>
        {region.buffer && <span class="debugger-key-before">at first</span>}
      </figcaption>
    </figure>
  );
}

function colour(part: number): number[] {
  const at = Math.min(part * (RAMP.length - 1), RAMP.length - 1.0001);
  const [from = [], to = []] = RAMP.slice(Math.floor(at));
  return [...from.map((channel, i) => channel + ((to[i] ?? 0) - channel) * (at % 1)), 255];
}

/** The last dimension that the launch gives, or else the divisor that is nearest to a square. */
function likelyWidth({ region, view, length }: MemoryProps): number {
  if (region.shape && region.shape.length > 1 && view.type === region.type) return region.shape.at(-1) ?? 1;
  const side = Math.ceil(Math.sqrt(length));
  for (let width = side; width <= 2 * side; width++) if (length % width === 0) return width;
  return side;
}

export function Picture(props: MemoryProps): JSX.Element {
  const { state, region, view, length, chosen } = props;
  const [canvas, ownWidth] = [useRef<HTMLCanvasElement>(null), useSignal(0)];
  const width = Math.max(ownWidth.value || likelyWidth(props), 1);
  const height = Math.max(Math.ceil(length / width), 1);
  const stride = Math.ceil(Math.max(width, height) / PICTURE_SIDE);
  const [columns, rows] = [Math.ceil(width / stride), Math.ceil(height / stride)];
  const samples = useSamples("debug.picture", { ...view, width, stride }, state);
  const range = rangeOf(samples);
  useEffect(() => {
    const image = new ImageData(columns, rows);
    samples.subarray(0, columns * rows).forEach((x, i) => {
      if (Number.isFinite(x)) image.data.set(colour(share(x, range)), 4 * i);
    });
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [samples, columns, rows]);
  function choose(event: MouseEvent): void {
    const [x, y] = clickedAt(event);
    chosen.value = Math.min(Math.floor(y * height) * width + Math.floor(x * width), length - 1);
  }
  const mark = {
    left: `${(100 * ((chosen.value % width) + 0.5)) / width}%`,
    top: `${(100 * (Math.floor(chosen.value / width) + 0.5)) / height}%`,
  };
  return (
    <figure class="debugger-picture">
      <div style={{ aspectRatio: Math.max(1, Math.min(width / height, 8)) }}>
        <canvas
          ref={canvas}
          width={columns}
          height={rows}
          role="img"
          aria-label={`${region.label} as ${height} rows of ${width}`}
          onClick={choose}
        />
        {chosen.value >= 0 && <i style={mark} />}
      </div>
      <figcaption>
        <div class="row">
          {brief(range[0])}
          <span class="debugger-ramp" style={{ background: `linear-gradient(90deg, ${RAMP.map((rgb) => `rgb(${rgb})`)})` }} />
          {brief(range[1])}
        </div>
        <div class="row">
          <NumberField label="Width" value={width} min={1} max={length} onChoose={(to) => (ownWidth.value = to)} />
          <ElementField length={length} chosen={chosen} />
          {stride > 1 && <span class="muted">One row and column in {stride} is shown.</span>}
        </div>
      </figcaption>
    </figure>
  );
}
