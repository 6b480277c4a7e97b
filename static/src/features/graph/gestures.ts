import type { Camera } from "./camera";

/** A press that travels less than this many pixels is a tap. */
const TAP_SLACK = 5;

/** Makes an element pan by dragging and scrolling, and zoom by pinching. Returns a function that undoes it. */
export function attachGestures(element: HTMLElement, camera: Camera, tap: (target: Element, y: number) => void): () => void {
  const listening = new AbortController();
  const options = { signal: listening.signal, passive: false };
  const pointers = new Map<number, DOMPoint>();
  let dragged = false;
  let pressed: Element = element;

  const local = (event: MouseEvent): DOMPoint => {
    const { left, top } = element.getBoundingClientRect();
    return new DOMPoint(event.clientX - left, event.clientY - top);
  };
  const apart = (a: DOMPoint, b: DOMPoint): number => Math.max(Math.hypot(a.x - b.x, a.y - b.y), 1);

  const press = (event: PointerEvent): void => {
    if (event.button === 2) return;
    dragged = pointers.size > 0;
    pressed = event.target as Element;
    pointers.set(event.pointerId, local(event));
    element.setPointerCapture(event.pointerId);
  };
  const move = (event: PointerEvent): void => {
    const [from, to] = [pointers.get(event.pointerId), local(event)];
    if (!from || (!dragged && apart(from, to) < TAP_SLACK)) return;
    dragged = true;
    const other = [...pointers.values()].find((point) => point !== from);
    pointers.set(event.pointerId, to);
    camera.pan((from.x - to.x) / pointers.size, (from.y - to.y) / pointers.size);
    if (other) camera.zoom(apart(to, other) / apart(from, other), (to.x + other.x) / 2, (to.y + other.y) / 2);
  };
  const release = (event: PointerEvent): void => {
    if (!pointers.delete(event.pointerId) || dragged || event.type !== "pointerup") return;
    const { y, scale } = camera.pose.peek();
    tap(pressed, y + local(event).y / scale);
  };
  const wheel = (event: WheelEvent): void => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 24;
    const [dx, dy, at] = [event.deltaX * unit, event.deltaY * unit, local(event)];
    // A trackpad's pinch arrives as small steps with Ctrl held, a mouse wheel's notch as one large step.
    if (event.ctrlKey || event.metaKey) camera.zoom(Math.exp(-Math.max(-25, Math.min(dy, 25)) / 100), at.x, at.y);
    else if (event.shiftKey) camera.pan(dx + dy, 0);
    else camera.pan(dx, dy);
  };

  element.addEventListener("pointerdown", press, options);
  element.addEventListener("pointermove", move, options);
  element.addEventListener("pointerup", release, options);
  element.addEventListener("pointercancel", release, options);
  element.addEventListener("wheel", wheel, options);
  return () => listening.abort();
}
