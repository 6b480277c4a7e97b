import type { Signal } from "@preact/signals";
import type { MemoryQuery, Region, State } from "go/debug";
import type { JSX } from "preact";
import { Link } from "../../ui/buttons";
import { useCall } from "../../ui/useCall";
import { count } from "../../ui/words";
import { Grid } from "./Grid";
import { OriginButton } from "./Trail";
import { watchpoints } from "./traps";
import { hex, NumberField } from "./widgets";

/** A region, read as elements of one type. */
export type MemoryView = Pick<MemoryQuery, "space" | "name" | "lane" | "type">;

export interface MemoryProps {
  state: State;
  region: Region;
  view: MemoryView;
  /** The number of elements. */
  length: number;
  /** The index of the chosen element, or -1. */
  chosen: Signal<number>;
}

const PAGE = 128;
/** About as many as fit across the panel. */
const CHARACTERS = 46;

/** The chosen element, and what can be done with it. */
export function Inspector({ state, region, view, length, chosen }: MemoryProps): JSX.Element | null {
  const index = chosen.value;
  const query = index >= 0 && index < length ? { ...view, hex: hex.value, start: index, count: 1 } : undefined;
  const cell = useCall("debug.cells", query, [state]).value;
  if (!cell?.values[0] || !query) return null;
  const [label, offset] = [`${region.label}[${index}]`, index * bytesOf(view.type)];
  if (region.space === "tensor") {
    const laneBytes = region.size / 128;
    const where = `lane ${Math.floor(offset / laneBytes)}, column ${Math.floor((offset % laneBytes) / 4)}`;
    return (
      <div class="debugger-inspector">
        <code>{`${where} = ${cell.values[0]}`}</code>
      </div>
    );
  }
  const others = watchpoints.value.filter((watchpoint) => watchpoint.label !== label);
  const watched = others.length < watchpoints.value.length;
  // Every block has its own shared memory, and every thread its own local memory.
  const owners: Record<string, string> = {
    shared: `block == ${state.block}`,
    local: `block == ${state.block} && warp == ${state.warp} && lane == ${view.lane}`,
  };
  const { space, name, type } = view;
  const reads = space === "const" || space === "param";
  const watchpoint = { label, space, name, offset, type, reads, condition: owners[space] ?? "" };
  return (
    <div class="debugger-inspector">
      <span>
        <code>{`${label} = ${cell.values[0]}`}</code>
        {cell.before[0] && `, at first ${cell.before[0]}`}
      </span>
      <OriginButton place={{ ...cell.place, offset }} />
      <button
        type="button"
        aria-pressed={watched}
        onClick={() => (watchpoints.value = watched ? others : [...others, watchpoint])}
      >
        Watch
      </button>
    </div>
  );
}

export function ElementField({ length, chosen }: Pick<MemoryProps, "length" | "chosen">): JSX.Element {
  return (
    <>
      <NumberField label="Element" value={Math.max(chosen.value, 0)} max={length - 1} onChoose={(to) => (chosen.value = to)} />
      <span class="muted">of {count(length)}</span>
    </>
  );
}

export function bytesOf(type: string): number {
  return Number(type.replace(/\D/g, "")) / 8;
}

export function MemoryTable({ state, region, view, length, chosen }: MemoryProps): JSX.Element {
  const index = Math.min(chosen.value, length - 1);
  const start = Math.floor(Math.max(index, 0) / PAGE) * PAGE;
  const cells = useCall("debug.cells", { ...view, hex: hex.value, start, count: PAGE }, [state]).value;
  const { values = [], before = [], changed = 0, first = 0 } = cells ?? {};
  const widest = Math.max(...values.map((text, i) => text.length + (before[i] ? before[i].length + 3 : 0)));
  const columns = [4, 2].find((n) => n * (widest + 1) <= CHARACTERS) ?? 1;
  const rows = Array.from({ length: Math.ceil(values.length / columns) }, (_, row) => ({
    head: start + row * columns,
    cells: values.slice(row * columns, (row + 1) * columns).map((text, i) => ({ text, was: before[row * columns + i] })),
  }));
  const turn = (label: string, sign: string, to: number): JSX.Element => (
    <button type="button" aria-label={label} disabled={to < 0 || to >= length} onClick={() => (chosen.value = to)}>
      {sign}
    </button>
  );
  return (
    <>
      {length > PAGE && (
        <div class="row">
          {turn("Previous page", "‹", start - PAGE)}
          {turn("Next page", "›", start + PAGE)}
          <ElementField length={length} chosen={chosen} />
          {changed > 0 && !before.some(Boolean) && <Link onClick={() => (chosen.value = first)}>First change</Link>}
        </div>
      )}
      <Grid
        label={`Elements of ${region.label}`}
        corner="index"
        columns={Array.from({ length: Math.min(columns, length) }, (_, i) => `+${i}`)}
        rows={rows}
        chosen={index < 0 ? undefined : [Math.floor((index - start) / columns), index % columns]}
        onChoose={([row, column]) => (chosen.value = start + row * columns + column)}
      />
    </>
  );
}
