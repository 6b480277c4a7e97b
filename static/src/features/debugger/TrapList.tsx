import type { Signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { selectedLine } from "../../shell/selection";
import { LineLink } from "../../ui/LineLink";
import { breakpoints, problems, toggleBreakpoint, watchpoints } from "./traps";

interface Props<T> {
  list: Signal<T[]>;
  trap: T;
  name: string;
  problem?: string;
  children: ComponentChildren;
}

function change<T>(list: Signal<T[]>, trap: T, fields: Partial<T>): void {
  list.value = list.peek().map((other) => (other === trap ? { ...trap, ...fields } : other));
}

function Trap<T extends { condition: string }>({ list, trap, name, problem, children }: Props<T>): JSX.Element {
  return (
    <li>
      {children}
      <input
        aria-label={`Condition of ${name}`}
        aria-invalid={Boolean(problem)}
        placeholder="always"
        spellcheck={false}
        value={trap.condition}
        onInput={({ currentTarget }) => change(list, trap, { condition: currentTarget.value } as Partial<T>)}
      />
      <button
        type="button"
        class="quiet"
        aria-label={`Remove ${name}`}
        onClick={() => (list.value = list.peek().filter((other) => other !== trap))}
      >
        ✕
      </button>
      {problem && <p class="debugger-problem">Not in force: {problem}.</p>}
    </li>
  );
}

export function TrapList(): JSX.Element {
  const line = selectedLine.value;
  const canAdd = line > 0 && !breakpoints.value.some((breakpoint) => breakpoint.line === line);
  return (
    <div class="debugger-traps">
      <ul>
        {breakpoints.value.map((trap, i) => (
          <Trap
            key={trap.line}
            list={breakpoints}
            trap={trap}
            name={`the breakpoint at line ${trap.line}`}
            problem={problems.value?.breakpoints[i]}
          >
            <LineLink line={trap.line} />
          </Trap>
        ))}
        {watchpoints.value.map((trap, i) => (
          <Trap
            key={trap.label}
            list={watchpoints}
            trap={trap}
            name={`the watchpoint on ${trap.label}`}
            problem={problems.value?.watchpoints[i]}
          >
            <code>{trap.label}</code>
            <label>
              <input type="checkbox" checked={trap.reads} onChange={() => change(watchpoints, trap, { reads: !trap.reads })} />
              reads too
            </label>
          </Trap>
        ))}
      </ul>
      {canAdd && (
        <p>
          <button type="button" onClick={() => toggleBreakpoint(line)}>
            Break at line {line}
          </button>
        </p>
      )}
      <p class="muted">
        Click left of a line's number, or press <kbd>F9</kbd>, for a breakpoint. Choose a cell in the Memory panel to watch it.
      </p>
      <p class="muted">
        A condition reads like <code>%tid.x == 5 && %r3 &gt; 100</code>. It may also name <code>lane</code>, <code>warp</code>,{" "}
        <code>block</code> and a watched cell's <code>value</code>.
      </p>
    </div>
  );
}
