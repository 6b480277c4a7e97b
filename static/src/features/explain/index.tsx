// Annotations: the Explain panel, notes and hovers in the editor, and the layers that govern them.

import type { JSX } from "preact";
import { addEditorExtension } from "../../shell/editor";
import { addPanel, addToSlot } from "../../shell/registry";
import { currentSymbol, selectedLine, selectLine } from "../../shell/selection";
import { summary } from "../../shell/summary";
import { Popover } from "../../ui/Popover";
import { useCall } from "../../ui/useCall";
import { plural } from "../../ui/words";
import { selectedBlock } from "../graph/drawing";
import { overview } from "./answers";
import { hovers } from "./hovers";
import { LineView } from "./LineView";
import { OverviewView } from "./OverviewView";
import { sentence } from "./parts";
import { analyseAnyway, LAYERS, type Layer, layers, request, showLayer, tooLarge } from "./settings";
import "./margins";
import "./explain.css";

function TooLarge(): JSX.Element {
  return (
    <p class="message">
      This function has {plural(currentSymbol.value?.size ?? 0, "instruction")}, so working out its values, divergence and strides
      takes a moment after each edit.{" "}
      <button type="button" onClick={analyseAnyway}>
        Analyse it
      </button>
    </p>
  );
}

function NoFunction(): JSX.Element {
  const { error } = useCall("explain.overview", {});
  return <p class="empty">{error && sentence(error)} Click a line to have it explained.</p>;
}

function ExplainPanel(): JSX.Element {
  const line = selectedLine.value;
  const asked = line ? { ...request.value, first: line, wholeBlock: selectedBlock.value === line } : undefined;
  const facts = useCall("explain.line", asked, [summary.value]).value;
  return (
    <div class="explain">
      {tooLarge.value && <TooLarge />}
      {line > 0 && facts?.statements.length ? (
        <>
          <p class="explain-crumbs">
            <button type="button" class="link" onClick={() => selectLine(0)}>
              ← Overview
            </button>
            <span class="muted">line {line}</span>
          </p>
          <LineView facts={facts} />
        </>
      ) : (
        overview.value && <OverviewView overview={overview.value} />
      )}
      {summary.value && !currentSymbol.value && !facts?.statements.length && <NoFunction />}
    </div>
  );
}

function LayerMenu(): JSX.Element | null {
  return summary.value?.kind !== "ptx" ? null : (
    <Popover class="quiet" label="Layers" title="Choose the notes on the code and the graph">
      {() => (
        <div class="explain-layers">
          {Object.entries(LAYERS).map(([layer, [title, about]]) => (
            <label key={layer}>
              <input
                type="checkbox"
                checked={layers.value.includes(layer as Layer)}
                onChange={({ currentTarget }) => showLayer(layer as Layer, currentTarget.checked)}
              />
              <span>
                {title} <span class="muted">{about}</span>
              </span>
            </label>
          ))}
        </div>
      )}
    </Popover>
  );
}

addEditorExtension(hovers(() => summary.peek()?.kind ?? ""));
addToSlot("codeTools", 5, LayerMenu);
addPanel({ id: "explain", title: "Explain", order: 0, View: ExplainPanel, badge: () => overview.value?.advice.length });
