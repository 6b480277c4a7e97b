import { useSignal } from "@preact/signals";
import type { Change, Message, Verdict } from "go/buildlog";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { replaced } from "../../shell/document";
import { Popover } from "../../ui/Popover";
import { useCall } from "../../ui/useCall";
import { count } from "../../ui/words";
import { LogIntake } from "./LogIntake";
import { LogLink } from "./links";
import { SeverityTag, Some, wordsOf } from "./Messages";
import type { Log } from "./rows";
import { type Reading, setBaseline, swapped } from "./state";
import { VirtualTable } from "./VirtualTable";

type Compared = NonNullable<Reading["compared"]>;

const tones: Record<Verdict, string> = { worse: "error", mixed: "warning", better: "good", appeared: "", went: "" };

function Choice({ close }: { close(): void }): JSX.Element {
  const previous = replaced.value.at(-1)?.text ?? "";
  const previousIsLog = useCall("log.decode", {}, [], previous).value !== undefined;
  function compareWith(text: string): void {
    setBaseline(text);
    close();
  }
  return (
    <LogIntake label="Paste the earlier build's log here" onLog={compareWith}>
      {previousIsLog && (
        <button type="button" onClick={() => compareWith(previous)}>
          Use the log that this one replaced
        </button>
      )}
    </LogIntake>
  );
}

export function CompareButton(): JSX.Element {
  return <Popover label="Compare…">{(close) => <Choice close={close} />}</Popover>;
}

function Figures({ change, before, after }: { change: Change } & Compared): JSX.Element {
  const side = (log: Log, line: number | undefined, value: number): JSX.Element | null =>
    line ? (
      <LogLink log={log} line={line}>
        {count(value)}
      </LogLink>
    ) : null;
  return (
    <>
      {change.figures.map((delta) => (
        <span key={delta.figure} class="log-delta">
          <span class="muted">{delta.figure}</span> {side(before, delta.lineBefore, delta.before)}
          {delta.lineBefore && delta.lineAfter && " → "}
          {side(after, delta.lineAfter, delta.after)}
        </span>
      ))}
    </>
  );
}

function MessageChanges({ what, log, messages }: { what: string; log: Log; messages: Message[] }): JSX.Element {
  return (
    <Some items={messages} first={3}>
      {(shown) =>
        shown.map((message, i) => (
          <p key={i} class="log-changed-message">
            <b>{what}</b> <SeverityTag message={message} /> {wordsOf(message)} <LogLink log={log} line={message.line} />
          </p>
        ))
      }
    </Some>
  );
}

export function ComparisonCard(compared: Compared): JSX.Element {
  const { changes, unchanged, newMessages, goneMessages } = compared.comparison;
  const only = useSignal<Verdict | undefined>(undefined);
  const byVerdict = useMemo(() => Map.groupBy(changes, (change) => change.verdict), [changes]);
  const shown = (only.value && byVerdict.get(only.value)) || changes;
  const cells = (change: Change): JSX.Element => (
    <>
      <td>
        <span class={`tag ${tones[change.verdict]}`}>{change.verdict}</span>
      </td>
      <td title={change.name}>
        {change.short} <span class="muted">{change.kernel && `in ${change.kernel}`}</span>
      </td>
      <td class="muted">{change.arch}</td>
      <td>
        <Figures change={change} {...compared} />
      </td>
    </>
  );
  return (
    <section class="log-card log-comparison" aria-labelledby="log-comparison">
      <header>
        <h2 id="log-comparison">{swapped.value ? "From this log to the other" : "From the other log to this one"}</h2>
        <button type="button" title="Take the later log as the earlier" onClick={() => (swapped.value = !swapped.value)}>
          Swap
        </button>
        <button type="button" onClick={() => setBaseline("")}>
          Stop comparing
        </button>
      </header>
      <div class="row log-tally">
        {(Object.keys(tones) as Verdict[]).map((verdict) => (
          <button
            key={verdict}
            type="button"
            class={tones[verdict]}
            disabled={!byVerdict.has(verdict)}
            aria-pressed={shown === byVerdict.get(verdict)}
            onClick={() => (only.value = only.value === verdict ? undefined : verdict)}
          >
            <b>{count(byVerdict.get(verdict)?.length ?? 0)}</b> {verdict}
          </button>
        ))}
        <span class="muted">{count(unchanged)} unchanged</span>
      </div>
      <MessageChanges what="New" log={compared.after} messages={newMessages} />
      <MessageChanges what="Gone" log={compared.before} messages={goneMessages} />
      {shown.length > 0 && (
        <VirtualTable
          label="Table of changes"
          items={shown}
          order={shown}
          columns={4}
          cells={cells}
          head={["Change", "Function", "Arch", "Figures"].map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        />
      )}
    </section>
  );
}
