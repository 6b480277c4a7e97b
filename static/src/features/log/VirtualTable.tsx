import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { painted } from "../../ui/painted";

const rowHeight = 30;
/** Rows are drawn anew only after scrolling by this many, and as many again lie ready on each side. */
const batch = 6;

interface Props<T> {
  label: string;
  items: T[];
  /** The cells of the heading row. */
  head: ComponentChildren;
  columns: number;
  cells: (item: T) => ComponentChildren;
  rowClass?: (item: T) => string | undefined;
  /** The table goes back to its top when this changes. */
  order: unknown;
}

/** A row that stays as it is while the table scrolls. */
function Line<T>({
  index,
  item,
  cells,
  rowClass,
}: Pick<Props<T>, "cells" | "rowClass"> & { index: number; item: T }): JSX.Element {
  return useMemo(
    () => (
      <tr aria-rowindex={index + 2} class={rowClass?.(item)}>
        {cells(item)}
      </tr>
    ),
    [index, item, cells, rowClass],
  );
}

/** A table that draws only the rows in view. */
export function VirtualTable<T>({ label, items, head, columns, cells, rowClass, order }: Props<T>): JSX.Element {
  const scroller = useRef<HTMLElement>(null);
  const mounted = useRef(false);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    if (mounted.current) scroller.current?.scrollTo({ top: 0 });
    mounted.current = true;
    setTop(0);
  }, [order]);
  const fitting = Math.ceil(window.innerHeight / rowHeight);
  // A long table usually begins below the fold, and its rows take longer to lay out than all that is above it.
  const [filled, setFilled] = useState(items.length <= fitting);
  useLayoutEffect(() => void painted().then(() => setFilled(true)), []);
  const from = Math.max(0, Math.min(top, items.length - fitting) - batch);
  const to = filled ? Math.min(items.length, from + fitting + 3 * batch) : from;
  const gap = (rows: number): JSX.Element | false =>
    rows > 0 && (
      <tr class="log-gap" inert>
        <td colSpan={columns} style={{ height: `${rows * rowHeight}px` }} />
      </tr>
    );
  return (
    <section
      ref={scroller}
      class="log-scroller"
      aria-label={label}
      style={{ "--log-row": `${rowHeight}px` }}
      onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / rowHeight / batch) * batch)}
    >
      <table class="log-table" aria-label={label} aria-rowcount={items.length + 1}>
        <thead>
          <tr aria-rowindex={1}>{head}</tr>
        </thead>
        <tbody>
          {gap(from)}
          {items.slice(from, to).map((item, i) => (
            <Line key={from + i} index={from + i} item={item} cells={cells} rowClass={rowClass} />
          ))}
          {gap(items.length - to)}
        </tbody>
      </table>
    </section>
  );
}
