import type { Scene } from "go/svg";
import { camera, fitOrRead, scene, selectedPlace, selectInGraph, setFold } from "./drawing";

const PAN = 80;
const ARROWS: Record<string, [number, number]> = {
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
};

export function chooseNode(drawn: Scene, index: number | undefined): void {
  const line = drawn.blocks[drawn.nodes[index ?? -1]?.block ?? -1]?.[0];
  if (line) selectInGraph(line, true);
}

/** Acts on a key pressed in the graph, and says whether it meant anything. */
export function pressKey(event: KeyboardEvent): boolean {
  const drawn = scene.peek();
  if (!drawn || event.ctrlKey || event.metaKey || event.altKey) return false;
  const arrow = ARROWS[event.key];
  if (arrow && event.shiftKey) {
    camera.pan(arrow[0] * PAN, arrow[1] * PAN);
    return true;
  }
  const { index = -1, node } = selectedPlace.peek() ?? {};
  const page = camera.screen.peek().h * 0.8;
  const actions: Record<string, () => void> = {
    arrowdown: () => chooseNode(drawn, index + 1),
    arrowup: () => chooseNode(drawn, Math.max(index - 1, 0)),
    arrowright: () => chooseNode(drawn, drawn.edges.find(([from]) => from === index)?.[1]),
    arrowleft: () => chooseNode(drawn, drawn.edges.find(([, to]) => to === index)?.[0]),
    home: () => chooseNode(drawn, 0),
    end: () => chooseNode(drawn, drawn.nodes.length - 1),
    pagedown: () => camera.pan(0, page),
    pageup: () => camera.pan(0, -page),
    "+": () => camera.zoom(1.25),
    "=": () => camera.zoom(1.25),
    "-": () => camera.zoom(0.8),
    f: fitOrRead,
    enter: () => node?.folded !== undefined && setFold(node.key, !node.folded),
    l: () => node?.frame && setFold(node.frame, true),
  };
  const action = actions[event.key.toLowerCase()];
  action?.();
  return action !== undefined;
}
