// The parts of the reference, as ptx/internal/explain/reference describes them.

import type { Detail as Term } from "go/explain";
import type { Family, Instruction } from "go/reference";
import type { JSX } from "preact";
import { openText } from "../../shell/document";
import { plural } from "../../ui/words";
import { sentence } from "../explain/parts";

export const FAMILY = "family/";

export function FamilyHeading({ family: { id, title, example } }: { family: Family }): JSX.Element {
  return (
    <div class="reference-family">
      <h3>
        <a href={`#reference/${FAMILY}${id}`}>{title}</a>
      </h3>
      <button type="button" aria-label={`Open example: ${title}`} onClick={() => openText(example, { title, owner: "site" })}>
        Open example
      </button>
    </div>
  );
}

export function FamilyCard({ family }: { family: Family }): JSX.Element {
  return (
    <section class="card">
      <FamilyHeading family={family} />
      <p class="reference-names">
        {family.instructions.map(({ name, summary }) => (
          <a key={name} href={`#reference/${name}`} title={summary}>
            {name}
          </a>
        ))}
      </p>
    </section>
  );
}

/** Dims what is optional, and lets a long line break between modifiers. */
function Syntax({ text }: { text: string }): JSX.Element {
  const [mnemonic = "", ...operands] = text.split(" ");
  return (
    <code>
      {mnemonic.split(/(\{[^}]*\})/).map((part, i) => (
        <span key={i} class={part.startsWith("{") ? "muted" : "reference-required"}>
          {part.split(/(?=\{)|(?<!\{)(?=\.)|(?<=\|)/).flatMap((piece, j) => [<wbr key={j} />, piece])}
        </span>
      ))}{" "}
      {operands.join(" ")}
    </code>
  );
}

function ManualLink({ url, on }: { url: string; on: string }): JSX.Element {
  return (
    <a href={url} target="_blank" rel="noreferrer" aria-label={`NVIDIA's manual on ${on}`}>
      NVIDIA's manual ↗
    </a>
  );
}

export function TermEntry({ term, text, manual }: Term): JSX.Element {
  return (
    <article class="reference-entry">
      <div class="row">
        <h4>{term}</h4>
        {manual && <ManualLink url={manual} on={term} />}
      </div>
      <p>{sentence(text)}</p>
    </article>
  );
}

export function Entry({ instruction, open }: { instruction: Instruction; open: boolean }): JSX.Element {
  const { name, summary, url, properties, forms } = instruction;
  return (
    <article class="reference-entry">
      <div class="row">
        <h4>{name}</h4>
        {properties.map((property) => (
          <span key={property} class="tag">
            {property}
          </span>
        ))}
        <ManualLink url={url} on={name} />
      </div>
      <p>{summary}</p>
      <details open={open}>
        <summary class="muted">{plural(forms.length, "form")}</summary>
        <ul>
          {forms.map(({ syntax, since, later }, i) => (
            <li key={i}>
              <Syntax text={syntax} />
              <small class="muted">{[`Since ${since}`, ...later].join(" · ")}</small>
            </li>
          ))}
        </ul>
      </details>
    </article>
  );
}
