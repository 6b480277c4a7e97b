import { useSignal, useSignalEffect } from "@preact/signals";
import type { Outcome, Region, State } from "go/debug";
import type { JSX } from "preact";
import { saved, scoped } from "../../shell/saved";
import { Link, Toggle } from "../../ui/buttons";
import { Tabs } from "../../ui/Tabs";
import { useCall } from "../../ui/useCall";
import { count, plural } from "../../ui/words";
import { Picture, Plot } from "./MemoryCharts";
import { bytesOf, Inspector, MemoryTable } from "./MemoryTable";
import { makeMove, moment, run, startRun } from "./run";
import { Trail } from "./Trail";
import { hex, Invitation, NumberField } from "./widgets";

const TYPES = ["u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64", "f16", "bf16", "f32", "f64"];
const SPACES = {
  global: "Global",
  shared: "Shared, of this block",
  tensor: "Tensor memory, of this block",
  local: "Local, of one thread",
  const: "Constant",
  param: "Parameters",
};
const FORMS = { table: MemoryTable, plot: Plot, picture: Picture };
type Form = keyof typeof FORMS;

/** The `keyOf` the region on show, or "" for the first that the run has changed. */
const chosenRegion = saved("memory", "");
const form = saved<Form>("memoryForm", "table", (stored) => Object.hasOwn(FORMS, String(stored)));
/** Types that the user has chosen, by kernel and region. */
const ownTypes = scoped<Record<string, string>>({});

function keyOf({ space, name }: Pick<Region, "space" | "name">): string {
  return `${space} ${name}`;
}

function Buffers({ outcome, shown }: { outcome: Outcome; shown?: Region }): JSX.Element {
  return (
    <ul class="debugger-choices debugger-buffers" aria-label="Buffers">
      {outcome.buffers.map(({ name, type, count: length, changed, expectation }) => {
        const key = keyOf({ space: "global", name });
        return (
          <li key={name}>
            <button type="button" aria-current={shown && key === keyOf(shown)} onClick={() => (chosenRegion.value = key)}>
              <code>{name}</code>
              <span class="muted">{`${type} × ${count(length)}`}</span>
              {expectation?.differing === 0 && <span class="tag good">as expected</span>}
              {Boolean(expectation?.differing) && (
                <span class="tag error">{count(expectation?.differing ?? 0)} not as expected</span>
              )}
              <span class={changed ? "tag warning" : "tag"}>{changed ? `${count(changed)} changed` : "unchanged"}</span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}

function Contents({ state, region }: { state: State; region: Region }): JSX.Element {
  const [chosen, ownLane] = [useSignal(-1), useSignal<number | undefined>(undefined)];
  const place = `${JSON.stringify(run.value?.kernel)} ${keyOf(region)}`;
  const type = ownTypes.value[place] ?? region.type;
  const view = { space: region.space, name: region.name, lane: ownLane.value ?? Math.max(state.lane, 0), type };
  const props = { state, region, view, chosen, length: Math.floor(region.size / bytesOf(type)) };
  // Once a cell is chosen, going back to before the first change must not put another buffer on show.
  useSignalEffect(() => {
    if (chosen.value >= 0) chosenRegion.value = keyOf(region);
  });
  const View = FORMS[form.value];
  return (
    <>
      <div class="debugger-forms">
        <Tabs<Form>
          label="Form"
          active={form.value}
          onChoose={(id) => (form.value = id)}
          tabs={[
            { id: "table", title: "Table" },
            { id: "plot", title: "Plot" },
            { id: "picture", title: "Picture" },
          ]}
        />
        {region.space === "local" && (
          <NumberField label="Lane" value={view.lane} max={31} onChoose={(to) => (ownLane.value = to)} />
        )}
        <select
          aria-label="Read as"
          value={type}
          onChange={({ currentTarget }) => (ownTypes.value = { ...ownTypes.value, [place]: currentTarget.value })}
        >
          {TYPES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <Toggle on={hex}>Hex</Toggle>
      </div>
      {props.length > 0 ? <View {...props} /> : <p class="muted">It is smaller than one {type}.</p>}
      <Inspector {...props} />
    </>
  );
}

function Memory({ state }: { state: State }): JSX.Element | null {
  const regions = useCall("debug.regions", {}, [state]).value;
  const outcome = useCall("debug.outcome", {}, [state]).value;
  if (!regions || !outcome) return null;
  const firstChanged = outcome.buffers.find(({ changed }) => changed > 0)?.name;
  const chosen = regions.find((other) => keyOf(other) === chosenRegion.value);
  const region = chosen ?? regions.find(({ buffer, name }) => buffer && name === firstChanged) ?? regions[0];
  return (
    <div class="debugger-panel">
      {state.status === "running" && (
        <p class="debugger-when">
          Memory at step {count(state.step)}, before the run's end.{" "}
          <Link onClick={() => makeMove({ kind: "seek", step: Number.MAX_SAFE_INTEGER })}>Go to the end</Link>
        </p>
      )}
      <Trail />
      {outcome.output && (
        <details open>
          <summary>Printed{outcome.omitted > 0 && ` (the first ${plural(outcome.omitted, "byte")} are not shown)`}</summary>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
          <pre class="debugger-output" tabIndex={0}>
            {outcome.output}
          </pre>
        </details>
      )}
      <Buffers outcome={outcome} shown={region} />
      {chosenRegion.value && !chosen && <p class="muted">The memory that you chose does not exist at this moment.</p>}
      {region ? (
        <>
          <select
            class="debugger-regions"
            aria-label="Memory on show"
            value={keyOf(region)}
            onChange={({ currentTarget }) => (chosenRegion.value = currentTarget.value)}
          >
            {Object.entries(SPACES).map(([space, title]) => {
              const own = regions.filter((other) => other.space === space);
              return (
                own.length > 0 && (
                  <optgroup key={space} label={title}>
                    {own.map((other) => (
                      <option
                        key={other.name}
                        value={keyOf(other)}
                      >{`${other.label} (${space}, ${plural(other.size, "byte")})`}</option>
                    ))}
                  </optgroup>
                )
              );
            })}
          </select>
          <Contents key={keyOf(region)} state={state} region={region} />
        </>
      ) : (
        <p class="empty">This launch has no memory to show.</p>
      )}
    </div>
  );
}

export function MemoryPanel(): JSX.Element {
  if (moment.value) return <Memory state={moment.value} />;
  return (
    <Invitation action="Run the kernel" onAccept={startRun}>
      See buffers before and after a run, and shared, local and constant memory at any moment of it.
    </Invitation>
  );
}
