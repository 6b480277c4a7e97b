// What the GPU feature's views share.

import type { Diagnostic as Message } from "go/gpu";
import type { ComponentChildren, JSX } from "preact";
import { isSecondClick } from "../../ui/clicks";
import { LineLink } from "../../ui/LineLink";
import { count } from "../../ui/words";
import type { Job } from "./job";

const LISTED = 20;

/** Makes a sentence of one of the server's errors. */
export function sentence(text: string): string {
  return text
    .replace(/^(the|this|that|there|no|an?|other|neither) /, (word) => word.charAt(0).toUpperCase() + word.slice(1))
    .replace(/[^.]$/, "$&.");
}

export function bytes(n: number): string {
  return `${count(n)} B`;
}

export function spills(stores: number | null, loads: number | null): string {
  if (stores === null || loads === null) return "not reported";
  return stores + loads === 0 ? "none" : `${bytes(stores)} out, ${bytes(loads)} in`;
}

interface ActionProps {
  job: Job<unknown>;
  label: string;
  onStart(): void;
  /** The settings, which stand before the button. */
  children?: ComponentChildren;
}

/** A form that starts a job. Its one button also stops the job, so that the focus stays where it is. */
export function Action({ job, label, onStart, children }: ActionProps): JSX.Element {
  const { running, error } = job.state.value;
  function submit(event: Event): void {
    event.preventDefault();
    if (running) job.cancel();
    else onStart();
  }
  return (
    <>
      <form class="row gpu-action" onSubmit={submit}>
        {children}
        <button
          type="submit"
          class={running ? "" : "primary"}
          onClick={(event) => isSecondClick(event) && event.preventDefault()}
        >
          {running ? "Stop" : label}
        </button>
        <span class="muted" role="status">
          {running ? "Working…" : job.stale.value && "The text has changed since."}
        </span>
      </form>
      {error && (
        <p class="message error" role="alert">
          {sentence(error)}
        </p>
      )}
    </>
  );
}

export function ArchChoice({
  archs,
  arch,
  onChoose,
}: {
  archs: string[];
  arch: string;
  onChoose(arch: string): void;
}): JSX.Element {
  return (
    <label>
      Architecture
      <select value={arch} onChange={({ currentTarget }) => onChoose(currentTarget.value)}>
        {archs.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

/** The first of the wishes that a tool can meet, or else the oldest architecture that it knows. */
export function chooseArch(archs: string[], ...wishes: (string | undefined)[]): string {
  return wishes.find((wish) => wish && archs.includes(wish)) ?? archs[0] ?? "";
}

export function Messages({ messages }: { messages: Message[] | null }): JSX.Element | null {
  return (
    messages && (
      <>
        {messages.slice(0, LISTED).map(({ severity, line, message }, i) => (
          <p class={`message ${severity}`} key={i}>
            <strong>{severity}</strong> {line > 0 && <LineLink line={line} />} {sentence(message)}
          </p>
        ))}
        {messages.length > LISTED && <p class="muted">And {count(messages.length - LISTED)} more.</p>}
      </>
    )
  );
}

export function Figures({ figures }: { figures: Record<string, string | number> }): JSX.Element {
  return (
    <dl class="gpu-figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

const SHOWN_CHARACTERS = 20_000;

export function Output({ title, text, open }: { title: string; text: string; open?: boolean }): JSX.Element | null {
  if (!text.trim()) return null;
  return (
    <details class="gpu-output" open={open}>
      <summary>{title}</summary>
      <pre>{text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}\n…` : text}</pre>
    </details>
  );
}
