import { useSignal } from "@preact/signals";
import type { Symbol as ModuleSymbol } from "go/page";
import type { JSX } from "preact";
import { Popover } from "../ui/Popover";
import { plural } from "../ui/words";
import { distinctNames, readableName } from "./names";
import { currentSymbol, selectFunction, selectLine } from "./selection";
import { summary } from "./summary";

const LISTED = 200;
const RANK = { kernel: 0, function: 1, variable: 2 };

function matches({ name, kind, module }: ModuleSymbol, words: string[]): boolean {
  const target = summary.value?.modules[module - 1]?.target;
  const text = words.length ? `${kind} ${name} ${readableName(name).full} ${target}`.toLowerCase() : "";
  return words.every((word) => text.includes(word));
}

function describe({ kind, size, detail, module }: ModuleSymbol): string {
  const where = (summary.value?.modules.length ?? 0) > 1 ? `, module ${module}` : "";
  return (kind === "variable" ? detail : plural(size, "instruction")) + where;
}

/** Only symbols that start alike can be mistaken for this one, so the others need no demangling. */
function nameAmong(symbol: ModuleSymbol, symbols: ModuleSymbol[]): string | undefined {
  const alike = symbols.filter((other) => other !== symbol && other.name.startsWith(symbol.name.slice(0, 4)));
  const nearest = [...alike.filter(({ name }) => name === symbol.name), ...alike.slice(0, LISTED)];
  return distinctNames([symbol, ...nearest], summary.value?.modules)[0];
}

function SymbolList({ close }: { close(): void }): JSX.Element {
  const [query, active] = [useSignal(""), useSignal(0)];
  const words = query.value.toLowerCase().split(" ").filter(Boolean);
  const found = (summary.value?.symbols ?? [])
    .filter((symbol) => matches(symbol, words))
    .sort((a, b) => RANK[a.kind] - RANK[b.kind]);
  const listed = found.slice(0, LISTED);
  const names = distinctNames(listed, summary.value?.modules);

  function choose(symbol: ModuleSymbol | undefined): void {
    if (!symbol) return;
    if (symbol.kind === "variable") selectLine(symbol.line);
    else selectFunction(symbol);
    close();
  }

  function pressKey(event: KeyboardEvent): void {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) active.value = (active.value + move + listed.length) % listed.length;
    else if (event.key === "Enter") choose(listed[active.value]);
    else return;
    event.preventDefault();
    document.getElementById(`symbol-${active.value}`)?.scrollIntoView({ block: "nearest" });
  }

  return (
    <div class="symbols">
      <input
        role="combobox"
        aria-label="Search kernels, functions and globals"
        placeholder="Search kernels, functions and globals"
        aria-expanded="true"
        aria-controls="symbol-list"
        aria-activedescendant={listed.length ? `symbol-${active.value}` : undefined}
        onKeyDown={pressKey}
        onInput={(event) => {
          [query.value, active.value] = [event.currentTarget.value, 0];
        }}
      />
      <div id="symbol-list" role="listbox" aria-label="Symbols">
        {listed.map((symbol, i) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the search field takes the keys
          <div
            key={i}
            id={`symbol-${i}`}
            role="option"
            tabIndex={-1}
            aria-selected={i === active.value}
            title={readableName(symbol.name).full}
            onClick={() => choose(symbol)}
          >
            <span class={`tag symbol-${symbol.kind}`}>{symbol.kind === "variable" ? "global" : symbol.kind}</span>
            <span class="symbol-name">{names[i]}</span>
            <span class="muted">{describe(symbol)}</span>
          </div>
        ))}
      </div>
      {found.length === 0 && <p class="muted">No name matches.</p>}
      {found.length > LISTED && <p class="muted">{found.length - LISTED} more; type to narrow the list.</p>}
    </div>
  );
}

export function SymbolPicker(): JSX.Element | null {
  const [symbols, current] = [summary.value?.symbols ?? [], currentSymbol.value];
  if (symbols.length === 0) return null;
  const label = (
    <>
      <span class="muted">{current?.kind}</span>
      <span class="symbol-name">{current ? nameAmong(current, symbols) : "Globals"}</span>
      <span class="muted">{symbols.length > 1 && `+${symbols.length - 1}`} ▾</span>
    </>
  );
  return (
    <Popover class="symbol-button" title="Choose a kernel, function or global" label={label}>
      {(close) => <SymbolList close={close} />}
    </Popover>
  );
}
