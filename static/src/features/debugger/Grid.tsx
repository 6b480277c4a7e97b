import type { ComponentChildren, JSX } from "preact";

export type Position = [row: number, column: number];

export interface Cell {
  text: ComponentChildren;
  class?: string;
  /** What it held before, if that was something else. */
  was?: string;
}

interface Props {
  label: string;
  corner: string;
  columns: ComponentChildren[];
  rows: { head: ComponentChildren; idle?: boolean; cells: Cell[] }[];
  chosen?: Position;
  onChoose(position: Position): void;
}

const ARROWS: Record<string, Position> = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** A table of values, one of which can be chosen by a click or with the arrow keys. */
export function Grid({ label, corner, columns, rows, chosen, onChoose }: Props): JSX.Element {
  const valid = chosen && rows[chosen[0]]?.cells[chosen[1]] ? chosen : undefined;
  const [tabRow, tabColumn] = valid ?? [0, 0];

  function pressKey(event: KeyboardEvent, [row, column]: Position): void {
    const arrow = ARROWS[event.key];
    const body = (event.target as Element).closest("tbody");
    if (!arrow || column + arrow[1] < 0) return;
    body?.rows[row + arrow[0]]?.cells[column + arrow[1] + 1]?.focus();
    event.preventDefault();
  }

  return (
    <div class="debugger-grid">
      {/* biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: a table is the usual base of a grid */}
      <table role="grid" aria-label={label}>
        <thead>
          <tr>
            <th scope="col">{corner}</th>
            {columns.map((column, i) => (
              <th scope="col" key={i}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ head, idle, cells }, row) => (
            <tr key={row} data-idle={idle}>
              <th scope="row">{head}</th>
              {cells.map(({ text, was, class: own }, column) => (
                // biome-ignore lint/a11y/useAriaPropsSupportedByRole: in a grid it is a gridcell
                <td
                  key={column}
                  class={was ? "debugger-changed" : own}
                  tabIndex={row === tabRow && column === tabColumn ? 0 : -1}
                  aria-selected={row === valid?.[0] && column === valid[1]}
                  onFocus={() => onChoose([row, column])}
                  onKeyDown={(event) => pressKey(event, [row, column])}
                >
                  {was && <span class="debugger-was">{was} → </span>}
                  <span>{text}</span>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
