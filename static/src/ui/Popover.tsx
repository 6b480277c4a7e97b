import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  label: ComponentChildren;
  class?: string;
  title?: string;
  /** Rendered only while open. */
  children(close: () => void): ComponentChildren;
}

const GAP = 6;

/** A button that opens a floating box, which Escape or a click elsewhere closes. */
export function Popover({ label, children, ...attributes }: Props): JSX.Element {
  const [id, open, button, box] = [useId(), useSignal(false), useRef<HTMLButtonElement>(null), useRef<HTMLDivElement>(null)];
  useLayoutEffect(() => {
    if (!open.value || !button.current || !box.current) return;
    const [{ left, top, bottom }, { style, offsetWidth }] = [button.current.getBoundingClientRect(), box.current];
    const below = top < innerHeight / 2;
    style.left = `${Math.max(GAP, Math.min(left, innerWidth - offsetWidth - GAP))}px`;
    style.top = below ? `${bottom + GAP}px` : "auto";
    style.bottom = below ? "auto" : `${innerHeight - top + GAP}px`;
    style.maxHeight = `${(below ? innerHeight - bottom : top) - 2 * GAP}px`;
    box.current.querySelector<HTMLElement>("textarea, input:not([hidden]), select, button")?.focus();
  }, [open.value]);
  return (
    <>
      <button type="button" ref={button} popovertarget={id} {...attributes}>
        {label}
      </button>
      <div id={id} ref={box} class="popover" popover="auto" onToggle={({ newState }) => (open.value = newState === "open")}>
        {open.value && children(() => box.current?.hidePopover())}
      </div>
    </>
  );
}
