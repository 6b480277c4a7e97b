import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { openWorkspace, origin } from "../../shell/document";
import { announce, type Revert, record } from "../../shell/history";
import { Popover } from "../../ui/Popover";
import { currentEntries } from "./autosave";
import { type Entry, isPassing, load, remove, save } from "./store";

const entries = signal<Entry[] | undefined>(undefined);

async function refresh(): Promise<void> {
  entries.value = (await currentEntries()).filter((entry) => !isPassing(entry));
}

async function forget(id: string): Promise<Revert> {
  const [entry, texts] = await remove(id);
  await refresh();
  return async () => {
    if (entry) await save(entry, entry.revision, () => texts);
    await refresh();
    return () => forget(id);
  };
}

function Row({ entry, close }: { entry: Entry; close(): void }): JSX.Element {
  const { id, subject, title, size, savedAt, changed, owner, lastEdit } = entry;
  const open = id === origin.value.stored.id;
  const tag = [owner === "other" && "shared with you", changed && "changed"].filter(Boolean).join(", ");
  const time = new Date(savedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

  async function reopen(): Promise<void> {
    const workspace = open ? undefined : await load(id);
    if (workspace) await openWorkspace(workspace);
    close();
  }

  async function forgetIt(): Promise<void> {
    record({ revert: await forget(id), what: `forgetting ${subject}` });
    announce(`Forgot ${subject}.`);
  }

  return (
    <div class="workspace-entry">
      <button type="button" class="quiet" aria-current={open} onClick={reopen}>
        <span>
          <strong>{subject}</strong> {tag && <span class="tag">{tag}</span>} {title}
        </span>
        <span class="muted">{[time, size].filter(Boolean).join(" · ")}</span>
        {lastEdit && <code title="The line last edited">{lastEdit}</code>}
      </button>
      <button type="button" class="quiet" aria-label={`Forget ${subject}`} title="Forget" onClick={forgetIt}>
        ×
      </button>
    </div>
  );
}

function Entries({ close }: { close(): void }): JSX.Element {
  useEffect(() => {
    void refresh();
    return () => (entries.value = undefined);
  }, []);
  return (
    <div class="workspace-menu">
      <p class="muted">
        {entries.value?.length === 0 ? "What you paste or change will be kept here." : "Kept in this browser only."}
      </p>
      {entries.value?.map((entry) => (
        <Row key={entry.id} entry={entry} close={close} />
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
