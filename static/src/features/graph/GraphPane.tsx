import type { Detail } from "go/svg";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { call } from "../../shell/engine";
import { dark } from "../../shell/theme";
import { download } from "../../ui/download";
import {
  camera,
  detail,
  drawn,
  fitOrRead,
  problem,
  scene,
  selectedPlace,
  selectInGraph,
  setDetail,
  setFold,
  startDrawing,
} from "./drawing";
import { attachGestures } from "./gestures";
import { chooseNode, pressKey } from "./keys";
import { Mark, OverlayMarks } from "./Marks";
import { Minimap } from "./Minimap";
import { overlays } from "./overlay";
import { patch } from "./patch";
import { lineAt, placeOf } from "./scene";
import "./graph.css";

function tap(target: Element, y: number): void {
  const shown = scene.peek();
  const data = (selector: string): DOMStringMap | undefined => target.closest<SVGElement>(selector)?.dataset;
  const [fold, edge, node] = [data("[data-fold]"), data("[data-to]"), shown?.nodes[Number(data("[data-node]")?.node)]];
  if (!shown) return;
  if (fold?.fold) setFold(fold.fold, fold.folded !== "true");
  else if (edge) chooseNode(shown, Number(edge.to));
  else if (node) {
    selectInGraph(lineAt(shown, node, y), y < node.y + shown.rowTop);
    if (drawn.peek()?.area.distant) camera.read(node);
  }
}

async function exportFile(): Promise<void> {
  download(`${scene.peek()?.name.slice(0, 100)}.svg`, await call("graph.export", { dark: dark.peek() }), "image/svg+xml");
}

function Toolbar(): JSX.Element {
  return (
    <div class="graph-toolbar">
      <span class="graph-summary">{scene.value?.summary}</span>
      <select aria-label="Graph detail" value={detail.value} onChange={(event) => setDetail(event.currentTarget.value as Detail)}>
        <option value="outline">Outline</option>
        <option value="short">Short</option>
        <option value="full">Full</option>
      </select>
      <button type="button" aria-label="Zoom out" title="Zoom out (-)" onClick={() => camera.zoom(0.8)}>
        −
      </button>
      <button type="button" aria-label="Zoom in" title="Zoom in (+), or scroll with Ctrl" onClick={() => camera.zoom(1.25)}>
        +
      </button>
      <button type="button" title="Show the whole graph; again to read (F)" onClick={fitOrRead}>
        Fit
      </button>
      <button type="button" title="Save the graph as SVG" disabled={!scene.value} onClick={exportFile}>
        Export
      </button>
    </div>
  );
}

/** The engine's markup, in which it has escaped all of the user's text. */
function Picture(): JSX.Element {
  const group = useRef<SVGGElement>(null);
  const [markup, selected] = [drawn.value?.markup ?? "", selectedPlace.value?.index];
  useLayoutEffect(() => {
    if (group.current) patch(group.current, markup);
  }, [markup]);
  useLayoutEffect(() => {
    for (const edge of group.current?.querySelectorAll<SVGElement>("[data-to]") ?? []) {
      edge.classList.toggle("graph-linked", [edge.dataset.from, edge.dataset.to].includes(String(selected)));
    }
  }, [markup, selected]);
  return <g ref={group} class={drawn.value?.area.distant ? "graph-distant" : undefined} />;
}

function Marks(): JSX.Element {
  const [shown, area, selected] = [scene.value, drawn.value?.area, selectedPlace.value];
  return (
    <g class={area?.distant ? "graph-marks graph-distant" : "graph-marks"}>
      {selected && <Mark class="graph-selected" box={selected.node} />}
      {selected && <Mark class="graph-selected-row" box={selected.row} />}
      {Object.entries(overlays.value).map(
        ([feature, overlay]) =>
          shown && area && overlay && <OverlayMarks key={feature} scene={shown} overlay={overlay} area={area} />,
      )}
    </g>
  );
}

function World(): JSX.Element {
  const { x, y, scale } = camera.pose.value;
  return (
    <g
      class={problem.value ? "graph-stale" : undefined}
      transform={`translate(${Math.round(-x * scale)} ${Math.round(-y * scale)}) scale(${scale})`}
    >
      <Picture key={scene.value?.name} />
      <Marks />
    </g>
  );
}

function Overview(): JSX.Element | null {
  const shown = scene.value;
  if (!shown) return null;
  const lanes = Object.values(overlays.value).flatMap((overlay) => overlay?.lanes ?? []);
  return <Minimap scene={shown} camera={camera} marked={lanes.flatMap(({ line }) => placeOf(shown, line)?.node ?? [])} />;
}

/** Tells a screen reader which block the keys have reached, and where it leads. */
function Announcement(): JSX.Element {
  const [shown, place] = [scene.value, selectedPlace.value];
  const next = shown?.edges.filter(([from]) => from === place?.index).map(([, to]) => shown.nodes[to]?.title);
  return (
    <p class="visually-hidden" aria-live="polite">
      {place && `${place.node.title}, leads to ${next?.join(", ") || "the end"}`}
    </p>
  );
}

export function GraphPane(): JSX.Element {
  const stage = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = stage.current as HTMLDivElement;
    const measure = (): void => camera.resize(element.clientWidth, element.clientHeight);
    const sizes = new ResizeObserver(measure);
    sizes.observe(element);
    measure();
    const stops = [attachGestures(element, camera, tap), startDrawing(), () => sizes.disconnect()];
    return () => {
      for (const stop of stops) stop();
    };
  }, []);
  return (
    <div class="graph">
      <div
        ref={stage}
        class="graph-stage"
        role="application"
        aria-label="Control-flow graph. Arrow keys move between blocks, Enter folds, F fits."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: an application handles its own keys
        tabIndex={0}
        onKeyDown={(event) => pressKey(event) && event.preventDefault()}
      >
        <svg class="cfg" aria-hidden="true">
          <World />
        </svg>
        <Announcement />
      </div>
      <Toolbar />
      <Overview />
      {problem.value && (
        <p class="graph-message" role="status">
          Nothing {scene.value && "new "}to draw: {problem.value}.
        </p>
      )}
    </div>
  );
}
