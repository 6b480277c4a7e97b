import type { ComponentChildren, JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { messageOf } from "./engine";
import { type SlotName, slots } from "./registry";
import { openings } from "./summary";

/** Keeps one view's bug from taking the page, and the user's text, with it. */
export function Guarded({ children }: { children: ComponentChildren }): JSX.Element {
  const [error, reset] = useErrorBoundary(reportError);
  useEffect(() => (error ? openings.subscribe(skipFirst(reset)) : undefined), [error]);
  if (!error) return <>{children}</>;
  return (
    <p class="message error" role="alert">
      This view hit a bug: {messageOf(error)}{" "}
      <button type="button" onClick={reset}>
        Try again
      </button>
    </p>
  );
}

function skipFirst(run: () => void): () => void {
  let calls = 0;
  return () => calls++ > 0 && run();
}

export function Slot({ name }: { name: SlotName }): JSX.Element {
  return (
    <>
      {slots.map(
        (entry, i) =>
          entry.name === name && (
            <Guarded key={i}>
              <entry.View />
            </Guarded>
          ),
      )}
    </>
  );
}
