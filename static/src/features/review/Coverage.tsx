import type { JSX } from "preact";
import { Link } from "../../ui/buttons";
import { count, plural } from "../../ui/words";
import { moment } from "../debugger/run";
import { behind, limit, refusal, resumeReview, review, stopReview } from "./review";

/** Says so whenever the findings and the profile are not those of the whole run. */
export function Coverage(): JSX.Element | null {
  const [step, known] = [review.value?.step ?? 0, moment.value?.known ?? 0];
  if (refusal.value) return <p class="message error">Not possible here: {refusal.value}.</p>;
  if (behind.value) {
    return (
      <p class="row review-progress">
        <progress aria-label="Steps reviewed" max={known} value={step} />
        <span class="muted">{`${count(step)} of ${plural(known, "step")}`}</span>
        <button type="button" onClick={stopReview}>
          Pause
        </button>
      </p>
    );
  }
  if (!review.value || review.value.complete) return null;
  return (
    <p class="message">
      This covers the run's first {plural(step, "step")}.{" "}
      {limit.value < known && <Link onClick={resumeReview}>Go on to step {count(known)}</Link>}
    </p>
  );
}
