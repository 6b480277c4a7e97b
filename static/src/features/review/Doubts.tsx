import type { Doubt } from "go/guess";
import type { JSX } from "preact";
import { startRun } from "../debugger/run";
import { setLaunch } from "../launch/launch";
import { goTo } from "./finding";
import { review } from "./review";

function Card({ doubt }: { doubt: Doubt }): JSX.Element {
  const show = (): void => {
    if (!doubt.launch) {
      goTo(doubt);
      return;
    }
    setLaunch(doubt.launch);
    startRun();
  };
  return (
    <li class="card">
      <button type="button" class="review-sentence" onClick={show}>
        <span class="tag warning">Doubt</span> The kernel{" "}
        {doubt.message.split("`").map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}.
      </button>
      <p class="row">
        <button type="button" onClick={show}>
          {doubt.launch ? "Run the launch that shows it" : `Go to line ${doubt.line}`}
        </button>
      </p>
    </li>
  );
}

/** What the guessed launch shows and another fair one does not. */
export function Doubts(): JSX.Element | null {
  const doubts = review.value?.doubts ?? [];
  if (doubts.length === 0) return null;
  return (
    <>
      <p class="muted">A doubt shows on one guessed launch and not on another. It is a bug only if its condition can fail.</p>
      <ol class="review-findings" aria-label="Doubts">
        {doubts.map((doubt, i) => (
          <Card key={i} doubt={doubt} />
        ))}
      </ol>
    </>
  );
}
