// The middle pane: the function as a graph, or decompiled to CUDA.

import { effect } from "@preact/signals";
import type { JSX } from "preact";
import { readableName } from "../../shell/names";
import { addToSlot, middleLeads } from "../../shell/registry";
import { currentFunction } from "../../shell/selection";
import { download } from "../../ui/download";
import { Tabs } from "../../ui/Tabs";
import { covered } from "../graph/drawing";
import { GraphPane } from "../graph/GraphPane";
import { sources } from "../source/source";
import { Listing, textOf } from "./Listing";
import { answer, chosenView, listing, showsCuda, wanted } from "./state";
import "./decompiled.css";

function save(): void {
  const [shown, name] = [listing.peek(), readableName(currentFunction.peek()?.name ?? "").short];
  if (shown) download(`${name.replace(/\W+/g, "_").slice(0, 100)}.cu`, `${textOf(shown)}\n`, "text/plain");
}

function Cuda(): JSX.Element {
  const [shown, problem] = [listing.value, answer.value?.problem];
  return (
    <section class="decompiled" aria-label="CUDA">
      <div class="graph-toolbar">
        <span class="decompiled-hint">Double-click a name to change it</span>
        <button type="button" title="Save a file that nvcc compiles" disabled={!shown} onClick={save}>
          Export
        </button>
      </div>
      <div class="editors">
        {shown ? (
          <Listing shown={shown} />
        ) : (
          <p class="empty" role="status">
            {problem ? `Nothing to decompile: ${problem}.` : "Decompiling…"}
          </p>
        )}
      </div>
    </section>
  );
}

/** The graph stays for whoever has begun to use it while the CUDA was on its way. */
function keepGraph(): void {
  if (!chosenView.peek() && !answer.peek() && wanted.peek()) chosenView.value = "graph";
}

function Middle(): JSX.Element {
  const cuda = showsCuda.value;
  return (
    <>
      <Tabs
        label="View of the function"
        tabs={[
          { id: "graph", title: "Graph" },
          { id: "cuda", title: "CUDA" },
        ]}
        active={cuda ? "cuda" : "graph"}
        onChoose={(id) => (chosenView.value = id)}
      />
      <div class="decompiled-graph" inert={cuda} onFocusIn={keepGraph} onWheel={keepGraph}>
        <GraphPane />
      </div>
      {cuda && <Cuda />}
    </>
  );
}

effect(() => {
  middleLeads.value = wanted.value && sources.value.length === 0;
});

effect(() => {
  covered.value = showsCuda.value;
});

addToSlot("graph", 10, Middle);
