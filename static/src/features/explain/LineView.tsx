// One line in plain words, with what the analyses know about it.

import type { Access, Branch, Line as LineFacts, Register, Remark, Statement } from "go/annotate";
import type { JSX } from "preact";
import { LineLink } from "../../ui/LineLink";
import { plural } from "../../ui/words";
import { overview } from "./answers";
import { AdviceCard, IdiomCard, Lines, Mix, NameField, Section, sentence } from "./parts";

/** A matrix instruction or a trace call has dozens of registers. */
const LISTED = 10;

function ManualLink({ href, text }: { href?: string; text: string }): JSX.Element | null {
  return href ? (
    <a href={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  ) : null;
}

function StatementView({ title, text, manual, details = [] }: Statement): JSX.Element {
  return (
    <>
      <h2 class="explain-title">{title}</h2>
      <p class="explain-words">{sentence(text)}</p>
      <dl class="explain-facts">
        {details.map((detail) => (
          <div key={detail.term}>
            <dt>
              <code>{detail.term}</code>
            </dt>
            <dd>
              {detail.text} <ManualLink href={detail.manual} text="manual ↗" />
            </dd>
          </div>
        ))}
      </dl>
      <p>
        <ManualLink href={manual} text="In NVIDIA’s manual ↗" />
      </p>
    </>
  );
}

function Remarks({ title, remarks }: { title: string; remarks: Remark[] | undefined }): JSX.Element | null {
  return !remarks ? null : (
    <Section title={title}>
      <ul class="explain-chain">
        {remarks.slice(0, LISTED).map(({ line, text }, i) => (
          <li key={i}>
            {line > 0 && <LineLink line={line} />} <code>{text}</code>
          </li>
        ))}
        {remarks.length > LISTED && <li class="muted">and {remarks.length - LISTED} more</li>}
      </ul>
    </Section>
  );
}

function BranchView({ divergent, verdict, why = [], rejoinLine }: Branch): JSX.Element {
  return (
    <Section title="Divergence">
      <p class={divergent ? "message warning" : "message good"}>{sentence(verdict)}</p>
      {divergent && (
        <>
          <ol class="explain-chain">
            {why.map(({ line, text }, i) => (
              <li key={i}>
                <LineLink line={line} /> {i < why.length - 1 ? <code>{text}</code> : <span>{text}</span>}
              </li>
            ))}
          </ol>
          <p>
            {rejoinLine ? (
              <>
                The lanes rejoin at <LineLink line={rejoinLine} />.
              </>
            ) : (
              "The lanes do not rejoin before some of them return."
            )}
          </p>
        </>
      )}
    </Section>
  );
}

function AccessView({ space, bytes, kind, label, verdict }: Access): JSX.Element {
  const tone = kind === "unknown" ? "" : kind === "strided" || kind === "bank conflict" ? "warning" : "good";
  return (
    <Section title={`Across a warp: ${space} memory`}>
      <p class={`message ${tone}`}>
        <strong>{sentence(`${label} `).slice(0, -2)}:</strong> {verdict}.
      </p>
      <p class="muted">
        Each lane moves {plural(bytes, "byte")}. The block is {overview.value?.shape} threads, {overview.value?.shapeSource}.
      </p>
    </Section>
  );
}

function RegisterRow({ name, shown, written, value, lines, uniform }: Register): JSX.Element {
  return (
    <li>
      <NameField name={name} shown={name} />
      <span>
        {(value || shown !== name) && <code>{[shown !== name && shown, value].filter(Boolean).join(" = ")} </code>}
        <span class="muted">
          {uniform ? "the same in all lanes" : "may differ by lane"}, {written ? "set here" : lines ? "from " : "never set"}
          {!written && lines && <Lines lines={lines} />}
        </span>
      </span>
    </li>
  );
}

export function LineView({ facts }: { facts: LineFacts }): JSX.Element {
  const { statements, value, live, registers = [], loop, block, variable, flow } = facts;
  return (
    <>
      {statements.map((statement, i) => (
        <StatementView key={i} {...statement} />
      ))}
      <Remarks title="Reached from" remarks={flow?.from} />
      <Remarks title="What it does" remarks={flow?.notes} />
      <Remarks title="Leads to" remarks={flow?.to} />
      {variable && (
        <p class="message">
          An OptiX variable of type <code>{variable.type}</code>
          {variable.semantic && `, bound to ${variable.semantic}`}.
        </p>
      )}
      {value && !facts.arguments && (
        <Section title="In CUDA’s terms">
          <pre>{value}</pre>
        </Section>
      )}
      {facts.arguments && (
        <Section title="In CUDA’s terms">
          <pre>{value?.split("(")[0]}(…)</pre>
          <dl class="explain-facts">
            {facts.arguments.map((argument) => (
              <div key={argument.name}>
                <dt>{argument.name}</dt>
                <dd>
                  <code>{argument.value}</code>
                </dd>
              </div>
            ))}
          </dl>
        </Section>
      )}
      {facts.branches?.map((branch, i) => (
        <BranchView key={i} {...branch} />
      ))}
      {facts.accesses?.map((access, i) => (
        <AccessView key={i} {...access} />
      ))}
      {facts.advice?.map((advice) => (
        <AdviceCard key={advice.kind} advice={advice} />
      ))}
      {(facts.idioms || loop?.caption) && (
        <Section title="Part of">
          {facts.idioms?.map((idiom, i) => (
            <IdiomCard key={i} idioms={[idiom]} />
          ))}
          {loop?.caption && (
            <p>
              <code>{loop.caption}</code> <Lines lines={[loop.line]} />
            </p>
          )}
        </Section>
      )}
      {registers.length > 0 && (
        <Section title="Registers">
          <ul class="explain-registers">
            {registers.slice(0, LISTED).map((register) => (
              <RegisterRow key={`${register.name} ${register.written}`} {...register} />
            ))}
          </ul>
          <p class="muted">
            {registers.length > LISTED && `And ${registers.length - LISTED} more. `}
            Type over a name to rename it. About {plural(live ?? 0, "register")} {live === 1 ? "is" : "are"} live after this line.
          </p>
        </Section>
      )}
      {block && (
        <Section title={`Mix of its block, lines ${block.firstLine}–${block.lastLine}`}>
          <Mix mix={block.mix} />
        </Section>
      )}
    </>
  );
}
