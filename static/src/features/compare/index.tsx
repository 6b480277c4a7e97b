// Two versions of a function side by side. One is in the open text; the other is there too, or in a second text.

import { batch, signal } from "@preact/signals";
import type { JSX } from "preact";
import { replaced } from "../../shell/document";
import { callText, messageOf } from "../../shell/engine";
import { addTaker, takeFiles } from "../../shell/intake";
import { distinctNames } from "../../shell/names";
import { notify } from "../../shell/notices";
import { addPage } from "../../shell/registry";
import { pageId } from "../../shell/route";
import { currentFunction, selectFunction } from "../../shell/selection";
import { openings, type Ref, type Summary, summary } from "../../shell/summary";
import { FileButton } from "../../ui/FileButton";
import { useCall } from "../../ui/useCall";
import { type Comparison, ComparisonView } from "./ComparisonView";
import "./compare.css";

const second = signal<{ title: string; text: string } | undefined>(undefined);
const chosen = signal<Ref | undefined>(undefined);
const openFirst = signal(true);

function setSecond(text: (typeof second)["value"], isOlder = false): void {
  batch(() => {
    [second.value, chosen.value, openFirst.value] = [text, undefined, !isOlder];
  });
}

openings.subscribe(() => setSecond(undefined));

addTaker(async ({ data, name, kind }) => {
  if (pageId.peek() !== "compare" || kind !== "ptx" || !currentFunction.peek()) return false;
  await callText("source.decode", {}, data).then(
    (text) => setSecond({ title: name || "the pasted text", text }),
    (error) => notify(messageOf(error)),
  );
  return true;
});

function functionsOf(read: Summary | undefined): Ref[] {
  return read?.symbols.filter(({ kind }) => kind !== "variable").map(({ module, name }) => ({ module, name })) ?? [];
}

const same = (a: Ref, b: Ref | undefined): boolean => a.module === b?.module && a.name === b.name;

interface ChooserProps {
  label: string;
  text: Summary | undefined;
  current: Ref | undefined;
  onChoose(ref: Ref): void;
}

function Chooser({ label, text, current, onChoose }: ChooserProps): JSX.Element {
  const refs = functionsOf(text);
  return (
    <label>
      <span class="muted">{label}</span>
      <select
        value={refs.findIndex((ref) => same(ref, current))}
        onChange={({ currentTarget }) => onChoose(refs[Number(currentTarget.value)] as Ref)}
      >
        {distinctNames(refs, text?.modules).map((name, i) => (
          <option key={i} value={i}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

function Sources(): JSX.Element {
  const earlier = replaced.value.at(-1);
  return (
    <p class="row">
      <span>Paste or drop another version anywhere on this page, or</span>
      <FileButton onFiles={takeFiles}>Choose a file…</FileButton>
      {earlier && second.value?.text !== earlier.text && (
        <button
          type="button"
          onClick={() => setSecond({ title: earlier.title || "the previous text", text: earlier.text }, true)}
        >
          Use the text that was open before
        </button>
      )}
      {second.value && (
        <button type="button" onClick={() => setSecond(undefined)}>
          Compare within the open text
        </button>
      )}
    </p>
  );
}

function ComparePage(): JSX.Element {
  const [open, text] = [currentFunction.value, second.value?.text ?? ""];
  const outline = useCall<Summary>("compare.outline", {}, [summary.value], text);
  const others = functionsOf(outline.value);
  const twin = others.find((ref) => (text ? ref.name === open?.name : !same(ref, open)));
  const other = others.find((ref) => same(ref, chosen.value)) ?? twin ?? (text ? others[0] : undefined);
  const asked = open && other && { open, other, openFirst: openFirst.value };
  const answer = useCall<Comparison>("compare.functions", asked, [summary.value], text);
  const choosers = [
    <Chooser key="open" label="In the open text" text={summary.value} current={open} onChoose={selectFunction} />,
    <Chooser
      key="other"
      label={`In ${second.value?.title ?? "the open text"}`}
      text={outline.value}
      current={other}
      onChoose={(ref) => (chosen.value = ref)}
    />,
  ];
  const error = outline.error ?? answer.error;
  return (
    <div class="compare">
      <h2>Two versions side by side</h2>
      {open ? <Sources /> : <p class="message">Open some PTX first, then come back with another version of it.</p>}
      {asked && (
        <div class="compare-choosers">
          {choosers[openFirst.value ? 0 : 1]}
          <button
            type="button"
            aria-label="Swap the sides"
            title="Swap the sides"
            onClick={() => (openFirst.value = !openFirst.value)}
          >
            ⇄
          </button>
          {choosers[openFirst.value ? 1 : 0]}
        </div>
      )}
      {open && error && <p class="message error">{error}</p>}
      {answer.value && <ComparisonView comparison={answer.value} />}
    </div>
  );
}

addPage({ id: "compare", order: 50, View: ComparePage });
