// One request's lanes, laid out on the sectors or the banks that they cost.

import type { Line, Picture } from "go/profile";
import type { JSX } from "preact";
import { Link } from "../../ui/buttons";
import { useCall } from "../../ui/useCall";
import { plural } from "../../ui/words";
import { goToMoment } from "../debugger/run";
import { requests } from "./measures";

const [LEFT, TOP, COLUMN] = [16, 24, 11];
const TICKS = [0, 4, 8, 12, 16, 20, 24, 28];

function Drawing({ picture: { shared, columns, width, rows, summary } }: { picture: Picture }): JSX.Element {
  const height = rows.length > 16 ? 10 : 16;
  const [right, bottom] = [LEFT + columns * COLUMN, TOP + rows.length * height];
  const labelOf = (lanes: number[]): string => {
    if (lanes.length === 1) return String(lanes[0]);
    if (width < 4) return "+";
    return lanes.length <= 2 ? lanes.join(", ") : plural(lanes.length, "lane");
  };
  return (
    <svg viewBox={`0 0 ${right + 1} ${bottom + 1}`} role="img" aria-label={summary}>
      <text class="review-axis" x={LEFT} y={9}>
        {shared ? "banks across, one row for each wavefront" : "bytes across, one row for each sector of 32 bytes"}
      </text>
      {TICKS.map((column) => (
        <text key={column} class="review-axis" x={LEFT + column * COLUMN + 2} y={TOP - 3}>
          {column}
        </text>
      ))}
      {rows.map((cells, row) => (
        <g key={row} class="review-row" transform={`translate(${LEFT} ${TOP + row * height})`}>
          <rect class="review-unused" width={columns * COLUMN} height={height - 1} />
          {(rows.length <= 16 || row % 4 === 3) && (
            <text class="review-axis" x={-3} y={height / 2 + 2.5} text-anchor="end">
              {row + 1}
            </text>
          )}
          {cells.map(({ column, lanes, element }) => (
            <g key={column} class="review-cell" transform={`translate(${column * COLUMN})`}>
              <title>{`${element}: ${lanes.length > 1 ? "lanes" : "lane"} ${lanes.join(", ")}`}</title>
              <rect width={width * COLUMN - 0.6} height={height - 1} rx={1.5} />
              <text x={(width * COLUMN - 0.6) / 2} y={height / 2 + 2.3}>
                {labelOf(lanes)}
              </text>
            </g>
          ))}
        </g>
      ))}
    </svg>
  );
}

export function AccessPicture({ line }: { line: Line }): JSX.Element | null {
  const picture = useCall("review.picture", line.line, [line.executions]).value;
  if (!picture) return null;
  return (
    <figure class="review-access">
      <figcaption class={picture.advice ? "message warning" : "message good"}>
        <strong>Line {line.line}.</strong> {picture.summary} {picture.advice}
      </figcaption>
      <Drawing picture={picture} />
      <p class="muted">
        The numbers are lanes, in the worst of {plural(requests(line), "request")}.{" "}
        <Link onClick={() => goToMoment(picture)}>Go to that moment</Link>
      </p>
    </figure>
  );
}
