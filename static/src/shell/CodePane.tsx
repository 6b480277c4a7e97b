import { EditorState } from "@codemirror/state";
import { EditorView, lineNumbers } from "@codemirror/view";
import type { Summary } from "go/page";
import type { Diagnostic } from "go/reading";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { plural } from "../ui/words";
import { diagnostics } from "./diagnostics";
import { openReplaced, origin, replaced } from "./document";
import { editor, offsetOf, revealLine } from "./editor";
import { Slot } from "./Slot";
import { scoped } from "./saved";
import { summary } from "./summary";

const LISTED = 100;
const showingOriginal = scoped(false);

function describe({ kind, modules }: Summary): string {
  const [first] = modules;
  if (kind !== "ptx") return { log: "Build log", cuda: "CUDA source", unknown: "Not PTX" }[kind];
  if (modules.length > 1) return `PTX, ${modules.length} modules`;
  return first?.version && first.target ? `PTX ${first.version} for ${first.target}` : "PTX";
}

function Recognised(): JSX.Element {
  const { title, original, setAside = [] } = origin.value;
  const notes = summary.value?.unwrapped || original !== undefined ? setAside : (summary.value?.setAside ?? []);
  return (
    <>
      <div class="toolbar">
        <strong class="recognised">{summary.value ? describe(summary.value) : "Starting…"}</strong>
        <span class="muted toolbar-fill" title={title}>
          {title}
        </span>
        {replaced.value.length > 0 && (
          <button type="button" class="quiet" title="Go back to the text that this one replaced" onClick={openReplaced}>
            ↶ Back
          </button>
        )}
        <Slot name="codeTools" />
      </div>
      {(notes.length > 0 || original !== undefined) && (
        <div class="set-aside">
          <span>{notes.join(" ") || "The text was tidied."}</span>
          {original !== undefined && (
            <button type="button" class="link" onClick={() => (showingOriginal.value = !showingOriginal.value)}>
              {showingOriginal.value ? "Hide original" : "Show original"}
            </button>
          )}
          {!showingOriginal.value && <Slot name="setAside" />}
        </div>
      )}
    </>
  );
}

function Original({ text }: { text: string }): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const extensions = [
      lineNumbers(),
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": "Original text" }),
    ];
    const view = new EditorView({ doc: text, extensions, parent: parent.current ?? undefined });
    return () => view.destroy();
  }, [text]);
  return <div class="editor original" ref={parent} />;
}

function goToProblem({ line, column }: Diagnostic): void {
  showingOriginal.value = false;
  editor.dispatch({ selection: { anchor: offsetOf(line, column) } });
  revealLine(line);
  editor.focus();
}

function Problems(): JSX.Element | null {
  const all = diagnostics.value;
  if (all.length === 0) return null;
  const groups = (["error", "warning", "note"] as const).map((kind) => all.filter(({ severity }) => severity === kind));
  return (
    <details class="problems" open>
      <summary>{groups.flatMap((group) => (group[0] ? plural(group.length, group[0].severity) : [])).join(", ")}</summary>
      <ul>
        {groups
          .flat()
          .slice(0, LISTED)
          .map((problem, i) => (
            <li key={i}>
              <button type="button" onClick={() => goToProblem(problem)}>
                <span class={`tag ${problem.severity}`}>{problem.severity}</span>
                <span>
                  <span class="muted">line {problem.line}</span> {problem.message}
                </span>
              </button>
            </li>
          ))}
      </ul>
    </details>
  );
}

export function CodePane(): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => parent.current?.append(editor.dom), []);
  const original = showingOriginal.value ? origin.value.original : undefined;
  return (
    <section class="pane pane-code" aria-label="Code">
      <Recognised />
      <div class="editors">
        <div class="editor" ref={parent} inert={original !== undefined} />
        {original !== undefined && <Original text={original} />}
      </div>
      <Problems />
      <Slot name="belowCode" />
    </section>
  );
}
