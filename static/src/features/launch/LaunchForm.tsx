// Draws the form that the engine makes of a launch file (ptx/internal/launch/form.go).

import type { Input, Error as Mistake, Row, Section } from "go/launch";
import type { JSX } from "preact";
import { Link } from "../../ui/buttons";
import { Field } from "./Field";
import { editLaunch } from "./launch";

function within(inner: string, outer: string): boolean {
  return inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
}

/** A mistake in a whole row, such as a block that is too large, marks all its inputs. */
function blames(mistake: Mistake | undefined, row: Row, input: Input): boolean {
  return (
    mistake !== undefined && (mistake.field === row.field || (input.field !== row.field && within(mistake.field, input.field)))
  );
}

/** The innermost row that holds a mistake's field. */
export function rowOf(sections: Section[], mistake: Mistake): Row | undefined {
  return sections.flatMap(({ rows }) => rows).findLast(({ field }) => within(mistake.field, field));
}

export function describe({ field, message }: Mistake): string {
  return field ? `${field}: ${message}` : message;
}

function Control({ row, input, invalid }: { row: Row; input: Input; invalid: boolean }): JSX.Element {
  const { field, label, text, choices, long } = input;
  const name = `${row.label} ${label}`;
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: Field is one
    <label class={long ? "launch-long" : choices ? "launch-menu" : undefined}>
      <span>{label}</span>
      {choices ? (
        <select aria-label={name} aria-invalid={invalid} onChange={({ currentTarget }) => editLaunch(field, currentTarget.value)}>
          {(choices.includes(text) ? choices : [text, ...choices]).map((choice) => (
            <option key={choice} value={choice} selected={choice === text}>
              {choice}
            </option>
          ))}
        </select>
      ) : (
        <Field
          name={name}
          text={text}
          placeholder={input.placeholder}
          invalid={invalid}
          long={long}
          onText={(typed) => editLaunch(field, typed)}
        />
      )}
    </label>
  );
}

interface Props {
  sections: Section[];
  mistake: Mistake | undefined;
  onShowFile(): void;
}

function FormRow({ row, mistake, onShowFile }: Omit<Props, "sections"> & { row: Row }): JSX.Element {
  return (
    <div class="launch-row" style={{ "--depth": row.depth }}>
      <div class="launch-name">
        <b>{row.label}</b> <span class="muted">{row.detail}</span>
      </div>
      {row.inputs && (
        <div class="launch-inputs">
          {row.inputs.map((input) => (
            <Control key={input.field} row={row} input={input} invalid={blames(mistake, row, input)} />
          ))}
        </div>
      )}
      {row.hidden && (
        <p class="muted">
          {row.hidden}: <Link onClick={onShowFile}>see the file</Link>
        </p>
      )}
      {mistake && (
        <p class="message error" role="alert">
          {describe(mistake)}
        </p>
      )}
    </div>
  );
}

export function LaunchForm({ sections, mistake, onShowFile }: Props): JSX.Element {
  const faulty = mistake && rowOf(sections, mistake);
  return (
    <>
      {sections.map(({ title, rows }) => (
        <section key={title}>
          <h3>{title}</h3>
          {rows.map((row) => (
            <FormRow key={row.field} row={row} mistake={row === faulty ? mistake : undefined} onShowFile={onShowFile} />
          ))}
        </section>
      ))}
    </>
  );
}
