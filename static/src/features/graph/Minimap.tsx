import type { Scene } from "go/svg";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Camera } from "./camera";
import { Mark } from "./Marks";
import type { Box } from "./scene";

/** The map covers some of the graph, so it shows only when the whole is this many times what is in view. */
const WORTHWHILE = 2.5;

const outline = (boxes: Box[]): string => boxes.map(({ x, y, w, h }) => `M${x} ${y}h${w}v${h}h${-w}z`).join("");

/** The whole graph in a strip. A kernel can be thirty times taller than wide, so the strip stretches it. */
export function Minimap({ scene, camera, marked }: { scene: Scene; camera: Camera; marked: Box[] }): JSX.Element | null {
  const [frames, nodes] = useMemo(() => [outline(scene.frames), outline(scene.nodes)], [scene]);
  const view = camera.view.value;
  if (scene.width * scene.height < WORTHWHILE * Math.min(view.w, scene.width) * Math.min(view.h, scene.height)) return null;

  const width = Math.min(Math.max((100 * scene.width) / scene.height, 32), 100, camera.screen.value.w / 5);
  const height = Math.min(Math.max((width * scene.height) / scene.width, 44), camera.screen.value.h - 56);
  const steer = (event: PointerEvent): void => {
    if (event.buttons !== 1) return;
    const map = event.currentTarget as Element;
    map.setPointerCapture(event.pointerId);
    const { left, top } = map.getBoundingClientRect();
    const x = scene.width <= view.w ? view.x + view.w / 2 : ((event.clientX - left) / width) * scene.width;
    camera.centre(x, ((event.clientY - top) / height) * scene.height);
  };
  return (
    <svg
      class="graph-minimap"
      aria-hidden="true"
      width={width}
      height={Math.max(height, 0)}
      viewBox={`0 0 ${scene.width} ${scene.height}`}
      preserveAspectRatio="none"
      onPointerDown={steer}
      onPointerMove={steer}
    >
      <path class="graph-minimap-frames" d={frames} />
      <path class="graph-minimap-nodes" d={nodes} />
      <path class="graph-minimap-marked" d={outline(marked)} />
      <Mark class="graph-minimap-view" box={view} />
    </svg>
  );
}
