import { useSignal } from "@preact/signals";
import type { Message } from "go/buildlog";
import type { Severity } from "go/diagnostic";
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { count } from "../../ui/words";
import { LogLink } from "./links";
import type { Log } from "./rows";

const ranks: Record<Severity, number> = { fatal: 0, error: 0, warning: 1, note: 2 };

/** Shows the start of a list, and more of it on request. */
export function Some<T>({
  items,
  first,
  children,
}: {
  items: T[];
  first: number;
  children: (shown: T[]) => ComponentChildren;
}): JSX.Element {
  const most = useSignal(first);
  const left = items.length - most.value;
  const step = Math.min(left, 100);
  return (
    <>
      {children(items.slice(0, most.value))}
      {left > 0 && (
        <button type="button" class="link log-more" onClick={() => (most.value += step)}>
          Show {step} more{left > step && ` of ${count(left)}`}
        </button>
      )}
    </>
  );
}

export function Explanation({ message }: { message: Message }): JSX.Element {
  return (
    <>
      {message.explanation && <p>{message.explanation}</p>}
      {message.try && (
        <p>
          <b>Try:</b> {message.try}
        </p>
      )}
    </>
  );
}

export function SeverityTag({ message }: { message: Message }): JSX.Element {
  return <span class={`tag ${message.severity === "fatal" ? "error" : message.severity}`}>{message.severity}</span>;
}

export const wordsOf = (message: Message): string => message.demangled ?? message.message;

export function Origin({ log, message }: { log: Log; message: Message }): JSX.Element {
  const { tool, arch, source, sourceLine, line } = message;
  return (
    <span class="muted">
      {tool && `${tool}, `}
      {arch && `${arch}, `}
      <LogLink log={log} line={line} />
      {source && `, about line ${sourceLine} of ${source}`}
    </span>
  );
}

/** Messages that mean the same, errors first. A large build repeats a few of them many times. */
function kindsOf(messages: Message[]): [Message, ...Message[]][] {
  const kinds = new Map<string, [Message, ...Message[]]>();
  for (const message of messages) {
    const key = `${message.severity} ${message.try ? message.explanation : message.message}`;
    if (!kinds.get(key)?.push(message)) kinds.set(key, [message]);
  }
  return [...kinds.values()].sort(([a], [b]) => ranks[a.severity] - ranks[b.severity] || a.line - b.line);
}

function Kind({ log, messages, open }: { log: Log; messages: [Message, ...Message[]]; open: boolean }): JSX.Element {
  const [first, ...others] = messages;
  return (
    <details class="log-message" open={open}>
      <summary>
        <SeverityTag message={first} />
        <span class="log-words">{wordsOf(first)}</span>
        {others.length > 0 && <span class="muted">and {count(others.length)} like it</span>}
      </summary>
      <div>
        <Explanation message={first} />
        <p>
          <Origin log={log} message={first} />
        </p>
        <Some items={others} first={5}>
          {(shown) =>
            shown.map((message, i) => (
              <p key={i}>
                <span class="log-words">{wordsOf(message)}</span> <Origin log={log} message={message} />
              </p>
            ))
          }
        </Some>
      </div>
    </details>
  );
}

/** Every message but the one that the verdict explains. */
export function Messages({ log }: { log: Log }): JSX.Element | null {
  const kinds = useMemo(() => kindsOf(log.messages.filter((_, i) => i !== log.cause)), [log.messages]);
  if (!kinds.length) return null;
  return (
    <section class="log-messages" aria-label="Messages">
      <Some items={kinds} first={5}>
        {(shown) =>
          shown.map((messages, i) => (
            <Kind key={`${i} ${messages[0].message}`} log={log} messages={messages} open={i === 0 && log.cause < 0} />
          ))
        }
      </Some>
    </section>
  );
}
