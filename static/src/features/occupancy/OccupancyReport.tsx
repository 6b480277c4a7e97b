import type { Report } from "go/occupancy";
import type { OccupancyView as Answer } from "go/views";
import type { JSX } from "preact";
import { count, plural } from "../../ui/words";
import type { Axis } from "./Plot";
import { Plot } from "./Plot";
import { percent } from "./percent";
import "./occupancy.css";

/** An SM's warp slots, with the blocks that fill them in alternating shades. */
function Slots({ report }: { report: Report }): JSX.Element {
  const perBlock = report.warpsPerSM / report.blocksPerSM;
  return (
    <div class="occupancy-slots" aria-hidden="true">
      {Array.from({ length: report.maxWarpsPerSM }, (_, slot) => (
        <i key={slot} class={slot < report.warpsPerSM ? `occupancy-block-${Math.floor(slot / perBlock) % 2}` : undefined} />
      ))}
    </div>
  );
}

function Limits({ report }: { report: Report }): JSX.Element {
  const scale = Math.max(...report.limits.map((limit) => limit.blocks));
  return (
    <table class="occupancy-limits">
      <caption>Blocks that each resource has room for</caption>
      <tbody>
        {report.limits.map(({ resource, name, blocks }) => {
          const binds = report.limitedBy.includes(resource) && report.occupancy < 1;
          return (
            <tr key={resource} class={binds ? "occupancy-binding" : undefined}>
              <th scope="row">{name}</th>
              <td>
                <span class="occupancy-room" style={{ "--share": blocks / scale }} />
                {count(blocks)}
                {binds && " · the limit"}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

/** A kernel's occupancy, its causes and its plots. With onPick, a click in a plot chooses that figure. */
export function OccupancyReport({
  answer,
  onPick,
}: {
  answer: Answer;
  onPick?: (axis: Axis, value: number) => void;
}): JSX.Element {
  const { report } = answer;
  return (
    <div class="occupancy">
      <div class="occupancy-result">
        <div>
          <p class="occupancy-headline" aria-live="polite">
            <b>{percent(report.occupancy)}</b> {plural(report.blocksPerSM, "block")} per SM, {report.warpsPerSM} of{" "}
            {report.maxWarpsPerSM} warps
          </p>
          <Slots report={report} />
        </div>
        <Limits report={report} />
      </div>
      <ul class="occupancy-advice">
        {report.advice.map((advice) => (
          <li key={advice}>{advice}</li>
        ))}
      </ul>
      <div class="occupancy-plots">
        {(["block", "registers", "shared"] as const).map((axis) => (
          <Plot key={axis} answer={answer} axis={axis} onPick={onPick && ((value) => onPick(axis, value))} />
        ))}
      </div>
      <p class="occupancy-key">
        ● this kernel{report.next && " · ○ where another block fits"}. Each plot holds the other two figures still.
      </p>
    </div>
  );
}
