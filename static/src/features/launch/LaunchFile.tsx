import type { Error as Mistake } from "go/launch";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { Link } from "../../ui/buttons";
import { describe } from "./LaunchForm";
import { guessedSizes, keepLaunch, launchKey, launchText, settle } from "./launch";

/** The launch file as text. */
export function LaunchFile({ mistake }: { mistake?: Mistake }): JSX.Element {
  const area = useRef<HTMLTextAreaElement>(null);
  function selectLine(line: number): void {
    const lines = area.current?.value.split("\n").slice(0, line) ?? [];
    const end = lines.join("\n").length;
    area.current?.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
    area.current?.focus();
  }
  return (
    <>
      <textarea
        ref={area}
        class="launch-file"
        aria-label="Launch file"
        aria-invalid={Boolean(mistake)}
        autocapitalize="off"
        spellcheck={false}
        value={launchText.value}
        onInput={({ currentTarget }) => keepLaunch(currentTarget.value, launchKey.peek(), guessedSizes.peek())}
        onBlur={settle}
      />
      {mistake && (
        <p class="message error" role="alert">
          {mistake.line > 0 && <Link onClick={() => selectLine(mistake.line)}>Line {mistake.line}:</Link>} {describe(mistake)}
        </p>
      )}
    </>
  );
}
