// The geometry that the engine sends with each layout (ptx/internal/view/svg/scene.go), and ways to search it.

import type { Scene, SceneNode } from "go/svg";

export interface Box {
  x: number;
  y: number;
  w: number;
  h: number;
}

/** Where a line is drawn: its node, and its row or, for a label, the node's header. */
export interface Place {
  index: number;
  node: SceneNode;
  row: Box;
}

export function overlaps(a: Box, b: Box): boolean {
  return a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
}

export function contains(outer: Box, inner: Box): boolean {
  return (
    outer.x <= inner.x && outer.y <= inner.y && inner.x + inner.w <= outer.x + outer.w && inner.y + inner.h <= outer.y + outer.h
  );
}

/** Returns the index of the last of some items, in ascending order, that starts on or before a line. */
function lastFrom<T>(items: T[], line: number, start: (item: T) => number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (start(items[middle] as T) <= line) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function placeOf(scene: Scene, line: number): Place | undefined {
  const block = scene.blocks[lastFrom(scene.blocks, line, ([first]) => first)];
  const node = block && scene.nodes[block[2]];
  if (!block || !node || line > block[1]) return undefined;
  const row = lastFrom(node.rows, line, (first) => first);
  const [top, h] = node.rows[row] ? [scene.rowTop + row * scene.rowHeight, scene.rowHeight] : [1, scene.rowTop - 5];
  return { index: block[2], node, row: { x: node.x + 1, y: node.y + top, w: node.w - 2, h } };
}

/** Returns the line drawn at a height in a node; above its rows, that is the node's first. */
export function lineAt(scene: Scene, node: SceneNode, y: number): number {
  const row = Math.min(Math.floor((y - node.y - scene.rowTop) / scene.rowHeight), node.rows.length - 1);
  return node.rows[row] || (scene.blocks[node.block]?.[0] ?? 1);
}

export function boxWithKey(scene: Scene, key: string): Box | undefined {
  const matches = (box: { key: string }): boolean => box.key === key;
  return scene.nodes.find(matches) ?? scene.frames.find(matches);
}
