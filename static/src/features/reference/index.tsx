// The instruction reference: an index at #reference, a search at #reference/shfl, a family at #reference/family/warp.

import type { Family } from "go/reference";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { addPage } from "../../shell/registry";
import { goTo, pagePath } from "../../shell/route";
import { Code } from "../../ui/Code";
import { useCall } from "../../ui/useCall";
import { plural } from "../../ui/words";
import { Entry, FAMILY, FamilyCard, FamilyHeading, TermEntry } from "./entries";
import "./reference.css";

/** Of more results than this, only those that the query names show their forms at once. */
const FEW = 4;
const NOTHING = "No instruction matches. Try an opcode, a modifier or a plain word";

function Results({ families, query }: { families: Family[]; query: string }): JSX.Element {
  const count = families.flatMap(({ instructions }) => instructions).length;
  return (
    <>
      {families.map((family) => (
        <section key={family.id}>
          <FamilyHeading family={family} />
          {family.instructions.map((instruction) => (
            <Entry key={instruction.name} instruction={instruction} open={count <= FEW || instruction.name === query.trim()} />
          ))}
        </section>
      ))}
    </>
  );
}

function WholeFamily({ family }: { family: Family }): JSX.Element {
  return (
    <>
      <Results families={[family]} query="" />
      <h3>Example</h3>
      <pre>
        <Code text={family.example} />
      </pre>
    </>
  );
}

function Index({ families }: { families: Family[] }): JSX.Element {
  return (
    <div class="reference-index">
      {families.map((family) => (
        <FamilyCard key={family.id} family={family} />
      ))}
    </div>
  );
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

function Reference(): JSX.Element {
  const path = decoded(pagePath.value);
  const query = path.startsWith(FAMILY) ? "" : path;
  const { value, error } = useCall("reference.search", query);
  const { terms = [], families = [] } = value ?? {};
  const family = families.find(({ id }) => path === FAMILY + id);
  const count = (family ? [family] : families).flatMap(({ instructions }) => instructions).length;
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => void top.current?.scrollIntoView(), [path]);
  return (
    <div class="prose reference" ref={top}>
      <h2>Instruction reference</h2>
      <input
        type="search"
        aria-label="Search instructions"
        placeholder="Search: shfl, %tid, atomicAdd, a line of PTX…"
        spellcheck={false}
        autocapitalize="off"
        value={query}
        onInput={({ currentTarget }) => goTo(`reference/${encodeURIComponent(currentTarget.value)}`, "replaceState")}
      />
      <p class="muted" role="status">
        {error ??
          (count ? plural(count, "instruction") : terms.length ? plural(terms.length, "term") : value && query && NOTHING)}
        {path && (
          <>
            {" · "}
            {count > 0 && "{…} is optional and a|b a choice · "}
            <a href="#reference">All families</a>
          </>
        )}
      </p>
      {terms.map((term) => (
        <TermEntry key={term.text} {...term} />
      ))}
      {family ? (
        <WholeFamily family={family} />
      ) : query ? (
        <Results families={families} query={query} />
      ) : (
        <Index families={families} />
      )}
    </div>
  );
}

addPage({ id: "reference", title: "Reference", order: 30, View: Reference });
