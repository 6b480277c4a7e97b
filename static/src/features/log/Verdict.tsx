import type { JSX } from "preact";
import { Explanation, Origin } from "./Messages";
import type { Log } from "./rows";

/** How the build went and, if it failed, why and what to try. */
export function Verdict({ log }: { log: Log }): JSX.Element {
  const { failed, cutAt, warnings, kernels, functions, verdict } = log.summary;
  const cause = log.messages[log.cause];
  return (
    <section
      class={`message log-verdict ${failed ? "error" : warnings || cutAt ? "warning" : kernels + functions ? "good" : ""}`}
      aria-label="Verdict"
    >
      <h2>{verdict}</h2>
      {cause && (
        <>
          <Explanation message={cause} />
          <Origin log={log} message={cause} />
        </>
      )}
    </section>
  );
}
