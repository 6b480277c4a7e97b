import type { JSX } from "preact";
import { CopyButton } from "./CopyButton";

/** A shell command to copy. */
export function Command({ text }: { text: string }): JSX.Element {
  return (
    <div class="command">
      <pre>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}
