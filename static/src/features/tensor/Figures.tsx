import { useSignal } from "@preact/signals";
import type { Figure, Query, View } from "go/tensorview";
import type { JSX } from "preact";
import { preference } from "../../shell/preference";
import { Toggle } from "../../ui/buttons";
import { Tabs } from "../../ui/Tabs";
import { Grid, type Position } from "../debugger/Grid";

interface Props {
  view: View;
  figure: Figure;
  onAsk(query: Query): void;
}

const showValues = preference("tensorValues", true);

function Table({ figure: { name, corner, columns, rows } }: { figure: Figure }): JSX.Element {
  const chosen = useSignal<Position | undefined>(undefined);
  const picked = chosen.value && rows[chosen.value[0]]?.cells[chosen.value[1]];
  const group = picked?.detail ? picked.group : undefined;
  return (
    <>
      <p class="tensor-detail" aria-live="polite">
        {picked?.detail || <span class="muted">Choose a cell to see where it is kept.</span>}
      </p>
      <Grid
        label={name}
        corner={corner}
        columns={columns}
        rows={rows.map(({ head, cells }) => ({
          head,
          cells: cells.map((cell) => ({
            class: cell.detail && `tensor-tint-${cell.tint}${cell.group === group ? " tensor-mate" : ""}`,
            text: (
              <>
                <b>{cell.label}</b>
                {showValues.value && cell.value}
              </>
            ),
          })),
        }))}
        chosen={chosen.value}
        onChoose={(position) => (chosen.value = position)}
      />
    </>
  );
}

function Pager({ figure: { name, page, pages }, onAsk }: Props): JSX.Element {
  return (
    <div class="row">
      <button type="button" disabled={page === 0} onClick={() => onAsk({ figure: name, page: page - 1 })}>
        Earlier rows
      </button>
      <button type="button" disabled={page + 1 === pages} onClick={() => onAsk({ figure: name, page: page + 1 })}>
        Later rows
      </button>
      <span class="muted">
        part {page + 1} of {pages}
      </span>
    </div>
  );
}

function Sheet({ action, onAction, ...props }: Props & { action: string; onAction(): void }): JSX.Element {
  const { view, figure, onAsk } = props;
  return (
    <>
      <div class="row debugger-heading">
        <h3>{view.title}</h3>
        <Toggle on={showValues}>Values</Toggle>
        <button type="button" onClick={onAction}>
          {action}
        </button>
      </div>
      {view.figures.length > 1 && (
        <Tabs
          label="Operands"
          tabs={view.figures.map((name) => ({ id: name, title: name }))}
          active={figure.name}
          onChoose={(name) => onAsk({ figure: name, page: 0 })}
        />
      )}
      <p class="tensor-caption muted">{figure.caption}</p>
      <div class="tensor-legend">
        {figure.legend.map((name, tint) => (
          <code key={tint} class={`tensor-tint-${tint}`}>
            {name}
          </code>
        ))}
      </div>
      <Table key={figure.name} figure={figure} />
      {figure.pages > 1 && <Pager {...props} />}
    </>
  );
}

function openModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

export function Figures(props: Props): JSX.Element {
  const large = useSignal(false);
  const close = (): unknown => (large.value = false);
  return (
    <section class="tensor" aria-label="Layout">
      <Sheet {...props} action="Enlarge" onAction={() => (large.value = true)} />
      {large.value && (
        <dialog class="tensor tensor-large" aria-label={props.view.title} ref={openModal} onClose={close}>
          <Sheet {...props} action="Close" onAction={close} />
        </dialog>
      )}
    </section>
  );
}
