// The pane's state. The engine keeps the layout; the page holds its geometry, and the markup of
// only the area around the screen.

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { Window as Area, Detail, Scene } from "go/svg";
import type { Look } from "go/views";
import { type Args, call, messageOf, withPriority } from "../../shell/engine";
import { currentFunction, selectedLine, selectLine } from "../../shell/selection";
import { openings, summary } from "../../shell/summary";
import { Camera } from "./camera";
import { overlays } from "./overlay";
import { boxWithKey, contains, overlaps, placeOf } from "./scene";

/** Below these scales the engine leaves out the code, and then all text. */
const DISTANT = 0.42;
const BARE = 0.14;

export const camera = new Camera();
export const detail = signal<Detail>("short");
export const scene = signal<Scene | undefined>(undefined);
export const drawn = signal<{ area: Area; markup: string } | undefined>(undefined);
/** Why the scene is missing, or is that of an earlier text. */
export const problem = signal("");
export const selectedPlace = computed(() => scene.value && placeOf(scene.value, selectedLine.value));
/** The selected line, if it was chosen as the start of a whole block. */
export const selectedBlock = signal(0);

/** The build's drawing of the text that the page opens on. It shows until the engine has drawn its own. */
export const firstPicture = signal<Look | undefined>(undefined);

/** Whether another view lies over the graph, which then has no priority. */
export const covered = signal(false);

/** Further arguments of the layout call, by which annotations reach the graph. */
export const layoutOptions = signal<Args<"graph.layout">>({});

const folds = signal<Record<string, boolean>>({});
/** The fold last changed, which should stay under the pointer. */
let pinned: string | undefined;
let shown = "";
/** A line chosen while the picture was being made. */
let awaited: number | undefined;
let stale = false;
let busy = false;

selectedLine.subscribe((line) => {
  if (line !== selectedBlock.peek()) selectedBlock.value = 0;
});

export function selectInGraph(line: number, wholeBlock: boolean): void {
  batch(() => {
    selectedBlock.value = wholeBlock ? line : 0;
    selectLine(line);
  });
}

export function setFold(key: string, folded: boolean): void {
  pinned = key;
  folds.value = { ...folds.peek(), [key]: folded };
}

export function setDetail(next: Detail): void {
  batch(() => {
    detail.value = next;
    folds.value = {};
  });
}

export function fitOrRead(): void {
  const before = camera.pose.peek().scale;
  camera.fit();
  const node = selectedPlace.peek()?.node ?? scene.peek()?.nodes[0];
  if (node && camera.pose.peek().scale === before) camera.read(node);
}

function areaAround(margin: number): Area {
  const [{ x, y, w, h }, { scale }] = [camera.view.peek(), camera.pose.peek()];
  return {
    x: Math.floor(x - w * margin),
    y: Math.floor(y - h * margin),
    w: Math.ceil(w * (1 + 2 * margin)),
    h: Math.ceil(h * (1 + 2 * margin)),
    distant: scale < DISTANT,
    bare: scale < BARE,
  };
}

function suffices(have: Area | undefined, need: Area): boolean {
  return !!have && contains(have, need) && have.distant === need.distant && have.bare === need.bare;
}

function needsMarkup(): boolean {
  return !!scene.peek() && !suffices(drawn.peek()?.area, areaAround(0.1));
}

async function fetchMarkup(ask: typeof call, margin: number): Promise<{ area: Area; markup: string }> {
  const area = areaAround(margin);
  return { area, markup: new TextDecoder().decode(await ask("graph.markup", area)) };
}

/** Moves the camera so that the fold just changed, or else a node on screen, stays where it was. */
function keepView(before: Scene, after: Scene): void {
  const view = camera.view.peek();
  const visible = before.nodes.filter((node) => overlaps(node, view));
  const candidates = [pinned, selectedPlace.peek()?.node.key, ...visible.slice(0, 20).map((node) => node.key)];
  for (const key of candidates.filter((key) => key !== undefined)) {
    const [from, to] = [boxWithKey(before, key), boxWithKey(after, key)];
    if (!from || !to || !overlaps(from, view)) continue;
    camera.moveTo(view.x + to.x + to.w / 2 - from.x - from.w / 2, view.y + to.y - from.y);
    if (!overlaps(to, camera.view.peek())) camera.reveal({ ...to, h: 1 });
    return;
  }
  camera.pan(0, 0);
}

function currentSubject(): string {
  return JSON.stringify([openings.peek(), currentFunction.peek()]);
}

function showFirstPicture(): void {
  const look = firstPicture.peek();
  firstPicture.value = undefined;
  if (!look?.scene.nodes[0] || look.summary !== summary.peek()) return;
  camera.world = { w: look.scene.width, h: look.scene.height };
  camera.open(look.scene.nodes);
  [shown, scene.value, drawn.value] = [currentSubject(), look.scene, look];
}

async function layOut(ask: typeof call): Promise<void> {
  const [ref, subject] = [currentFunction.peek(), currentSubject()];
  const before = subject === shown ? scene.peek() : undefined;
  const options = { ...layoutOptions.peek(), detail: detail.peek(), folds: subject === shown ? folds.peek() : {} };
  // An edit seldom moves the view far, so its part is asked for at once.
  const [after, early] = await Promise.all([ask("graph.layout", { ...ref, ...options }), before && fetchMarkup(ask, 0.15)]);
  if (!after) return;
  const pose = camera.pose.peek();
  camera.world = { w: after.width, h: after.height };
  if (before) keepView(before, after);
  else camera.open(after.nodes);
  if (!before) awaited ??= selectedLine.peek();
  pinned = undefined;
  const next = camera.pose.peek();
  const fetching = early && suffices(early.area, areaAround(0)) ? early : fetchMarkup(ask, 0.15);
  // The old picture keeps its old view until the new one is here.
  camera.pose.value = pose;
  const markup = await fetching;
  batch(() => {
    if (subject !== shown && Object.keys(folds.peek()).length > 0) folds.value = {};
    // The user may have moved the old picture meanwhile.
    const now = before ? camera.pose.peek() : pose;
    camera.moveTo(next.x + now.x - pose.x, next.y + now.y - pose.y, before ? now.scale : next.scale);
    [shown, scene.value, drawn.value, problem.value] = [subject, after, markup, ""];
  });
}

/** Brings the picture up to date, one call at a time, skipping states that are already past. */
async function refresh(): Promise<void> {
  if (busy || summary.peek()?.kind !== "ptx" || camera.screen.peek().w === 0) return;
  busy = true;
  batch(showFirstPicture);
  try {
    while (stale || needsMarkup()) {
      if (stale) {
        stale = false;
        await (covered.peek() ? layOut(call) : withPriority(layOut));
      } else drawn.value = await fetchMarkup(call, 0.5);
    }
  } catch (error) {
    problem.value = messageOf(error);
    if (!currentFunction.peek()) [shown, scene.value, drawn.value] = ["", undefined, undefined];
  }
  busy = false;
  if (stale) void refresh();
  else follow(awaited);
}

function follow(line: number | undefined): void {
  awaited = stale || busy ? line : undefined;
  const place = line && !awaited && scene.peek() && placeOf(scene.peek() as Scene, line);
  if (place) camera.reveal(place.row);
}

/** Keeps the graph in step with the text, the selection and the camera. Returns a function that stops it. */
export function startDrawing(): () => void {
  const running = computed(() => Object.values(overlays.value).find((overlay) => overlay?.current)?.current);
  const stops = [
    effect(() => {
      void [summary.value, currentFunction.value, detail.value, folds.value, layoutOptions.value];
      stale = true;
      untracked(refresh);
    }),
    camera.view.subscribe(() => void refresh()),
    selectedLine.subscribe(follow),
    running.subscribe(follow),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}
