import { signal, useSignal } from "@preact/signals";
import type { Registers as Answer, State } from "go/debug";
import type { JSX } from "preact";
import { saved } from "../../shell/saved";
import { Toggle } from "../../ui/buttons";
import { useCall } from "../../ui/useCall";
import { plural } from "../../ui/words";
import { Grid } from "./Grid";
import { hasLane, lanesOf, liveLanes } from "./Lanes";
import { OriginButton } from "./Trail";
import { hex } from "./widgets";

const pinned = saved<string[]>(
  "pinnedRegisters",
  [],
  (stored) => Array.isArray(stored) && stored.every((name) => typeof name === "string"),
);
const listing = signal(false);

function PinButton({ name }: { name: string }): JSX.Element {
  const isPinned = pinned.value.includes(name);
  return (
    <button
      type="button"
      class="debugger-pin"
      aria-pressed={isPinned}
      title={isPinned ? "Stop keeping it in the table" : "Keep it in the table"}
      onClick={() => (pinned.value = isPinned ? pinned.value.filter((other) => other !== name) : [...pinned.value, name])}
    >
      {name}
    </button>
  );
}

function laneState({ active, guarded, splits }: State, lane: number): [sign: string, words: string] {
  if (hasLane(guarded, lane)) return ["▷", "its guard is false"];
  if (hasLane(active, lane)) return ["▶", "executes the instruction"];
  if (hasLane(liveLanes(splits), lane)) return ["○", `stands at line ${splits.find(({ mask }) => hasLane(mask, lane))?.line}`];
  return ["·", "has exited"];
}

function LaneTable({ state, answer: { threads, columns } }: { state: State; answer: Answer }): JSX.Element {
  const chosen = useSignal<{ name?: string; result?: boolean; lane: number } | undefined>(undefined);
  const lanes = lanesOf(state.exist);
  const lane = chosen.value?.lane ?? 0;
  const column = columns.findIndex(({ name, result }) => name === chosen.value?.name && result === chosen.value.result);
  const register = columns[column];
  return (
    <>
      <Grid
        label="Registers by lane"
        corner="lane"
        columns={columns.map(({ name, type, result, changed }) => (
          <>
            <PinButton name={name} />
            <small>{[type, result ? "result" : changed && "changed"].filter(Boolean).join(" · ")}</small>
          </>
        ))}
        rows={lanes.map((lane) => {
          const [sign, words] = laneState(state, lane);
          return {
            idle: !hasLane(state.active, lane),
            head: (
              <span title={`Thread ${threads[lane]}: ${words}`} class={lane === state.lane ? "debugger-culprit" : undefined}>
                <span role="img" aria-label={words} class="debugger-sign">
                  {sign}
                </span>
                {lane}
              </span>
            ),
            cells: columns.map(({ values, was, result }) => ({
              text: values[lane] ?? "",
              was: was[lane],
              class: result ? "debugger-result" : undefined,
            })),
          };
        })}
        chosen={register && [lane, column]}
        onChoose={([row, i]) => (chosen.value = { name: columns[i]?.name, result: columns[i]?.result, lane: row })}
      />
      {register?.values[lane] && (
        <div class="debugger-inspector">
          <span>
            <code>{`${register.name} = ${register.values[lane]}`}</code> in thread {threads[lane]}
            {register.was[lane] && `, was ${register.was[lane]}`}
            {register.result && ", once this instruction has run"}
          </span>
          {!register.result && <OriginButton place={{ ...register.place, lane }} />}
        </div>
      )}
    </>
  );
}

export function Registers({ state, up }: { state: State; up: number }): JSX.Element {
  const filter = useSignal("");
  const query = { up, hex: hex.value, pinned: pinned.value, list: listing.value, filter: filter.value };
  const { value: answer, error } = useCall("debug.registers", query, [state]);
  return (
    <section class="debugger-registers" aria-label="Registers">
      <div class="row debugger-heading">
        <h3>Registers</h3>
        <Toggle on={listing}>List all</Toggle>
        <Toggle on={hex}>Hex</Toggle>
      </div>
      {error && <p class="message error">{error}</p>}
      {listing.value && (
        <div class="debugger-list">
          <input
            type="search"
            aria-label="Find a register"
            placeholder="Find a register, and click it to see every lane"
            value={filter.value}
            onInput={({ currentTarget }) => (filter.value = currentTarget.value.trim())}
          />
          <ul>
            {answer?.list.map(({ name, type, summary, changed }, i) => (
              <li key={i}>
                <PinButton name={name} />
                <small>{type}</small>
                <code class={changed ? "debugger-changed" : undefined}>{summary}</code>
              </li>
            ))}
            {Boolean(answer?.unlisted) && <li class="muted">and {plural(answer?.unlisted ?? 0, "other")}</li>}
          </ul>
        </div>
      )}
      {answer?.columns.length === 0 && <p class="muted">No register is in use here.</p>}
      {answer && answer.columns.length > 0 && <LaneTable state={state} answer={answer} />}
    </section>
  );
}
