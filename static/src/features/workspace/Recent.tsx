import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { openWorkspace, origin } from "../../shell/document";
import { Popover } from "../../ui/Popover";
import { type Entry, listEntries, load, remove } from "./store";

function Entries({ close }: { close(): void }): JSX.Element {
  const [entries, setEntries] = useState<Entry[]>();
  const refresh = (): Promise<void> => listEntries().then(setEntries, () => setEntries([]));
  useEffect(() => void refresh(), []);

  async function reopen(id: string): Promise<void> {
    const workspace = id === origin.peek().stored.id ? undefined : await load(id);
    if (workspace) await openWorkspace(workspace);
    close();
  }

  return (
    <div class="workspace-menu">
      <p class="muted">{entries?.length === 0 ? "What you paste or change will be kept here." : "Kept in this browser only."}</p>
      {entries?.map(({ id, subject, title, savedAt, changed }) => (
        <div class="workspace-entry" key={id}>
          <button type="button" class="quiet" aria-current={id === origin.value.stored.id} onClick={() => reopen(id)}>
            <strong>{subject}</strong>
            <span class="muted">
              {[new Date(savedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }), changed && "changed", title]
                .filter(Boolean)
                .join(" · ")}
            </span>
          </button>
          <button
            type="button"
            class="quiet"
            aria-label={`Forget ${subject}`}
            title="Forget"
            onClick={() => remove(id).then(refresh)}
          >
            ×
          </button>
        </div>
      ))}
    </div>
  );
}

export function Recent(): JSX.Element {
  return (
    <Popover class="quiet" label="Recent">
      {(close) => <Entries close={close} />}
    </Popover>
  );
}
