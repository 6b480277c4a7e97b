// Pictures of matrix instructions, swizzled tiles and mbarriers, in the Warp panel.

import { signal } from "@preact/signals";
import type { Query } from "go/tensorview";
import type { JSX } from "preact";
import { addToSlot } from "../../shell/registry";
import { useCall } from "../../ui/useCall";
import { makeMove, moment } from "../debugger/run";
import { Figures } from "./Figures";
import { Mbarriers } from "./Mbarriers";
import "./tensor.css";

/** It outlasts a step, so that one operand can be followed from instruction to instruction. */
const query = signal<Query>({ figure: "", page: 0 });

function Pictures(): JSX.Element | null {
  const { value: view } = useCall("tensor.view", moment.value && query.value, [moment.value]);
  if (!view) return null;
  const { figure, stops, mbarriers } = view;
  return (
    <>
      {figure && <Figures view={view} figure={figure} onAsk={(asked) => (query.value = asked)} />}
      {stops.length > 0 && (
        <p class="tensor-next">
          See the layout at the next
          {stops.map(({ kind, lines }) => (
            <button
              type="button"
              key={kind}
              aria-label={`Run to the next ${kind}`}
              onClick={() => makeMove({ kind: "any", lines })}
            >
              {kind}
            </button>
          ))}
        </p>
      )}
      {mbarriers.length > 0 && <Mbarriers list={mbarriers} />}
    </>
  );
}

addToSlot("warp", 10, Pictures);
