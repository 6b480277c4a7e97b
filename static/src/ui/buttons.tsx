import type { Signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";

/** A button that reads as a link, for an action inside a sentence. */
export function Link({ onClick, children }: { onClick(): unknown; children: ComponentChildren }): JSX.Element {
  return (
    <button type="button" class="link" onClick={onClick}>
      {children}
    </button>
  );
}

export function Toggle({ on, children }: { on: Signal<boolean>; children: ComponentChildren }): JSX.Element {
  return (
    <button type="button" aria-pressed={on.value} onClick={() => (on.value = !on.value)}>
      {children}
    </button>
  );
}
