import type { JSX } from "preact";

interface Props<Id extends string> {
  label: string;
  tabs: { id: Id; title: string; badge?: string | number }[];
  active: string;
  onChoose(id: Id): void;
}

export function Tabs<Id extends string>({ label, tabs, active, onChoose }: Props<Id>): JSX.Element {
  function pressKey(event: KeyboardEvent, from: number): void {
    const to = { ArrowLeft: from - 1, ArrowRight: (from + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    const button = [...((event.target as Element).parentElement?.children ?? [])].at(to) as HTMLElement;
    button.focus();
    button.click();
    event.preventDefault();
  }
  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {tabs.map(({ id, title, badge }, i) => (
        <button
          type="button"
          role="tab"
          key={id}
          aria-selected={id === active}
          tabIndex={id === active ? 0 : -1}
          onClick={() => onChoose(id)}
          onKeyDown={(event) => pressKey(event, i)}
        >
          {title}
          {Boolean(badge) && <span class="badge">{badge}</span>}
        </button>
      ))}
    </div>
  );
}
