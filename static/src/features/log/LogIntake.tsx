import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { callText, messageOf } from "../../shell/engine";
import { FileButton } from "../../ui/FileButton";

interface Props {
  label: string;
  onLog(text: string): void;
  /** More buttons. */
  children?: ComponentChildren;
}

/** Takes a log that goes beside the open text: pasted, dropped or picked. */
export function LogIntake({ label, onLog, children }: Props): JSX.Element {
  const problem = useSignal("");
  async function take(input: string | File | undefined): Promise<void> {
    if (!input) return;
    try {
      // One byte past the engine's limit is enough for it to refuse a huge file.
      const data = typeof input === "string" ? input : new Uint8Array(await input.slice(0, 64 * 2 ** 20 + 1).arrayBuffer());
      onLog(await callText("log.decode", {}, data));
    } catch (error) {
      problem.value = messageOf(error);
    }
  }
  function drop(event: DragEvent): void {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    void take(file);
  }
  function paste(event: ClipboardEvent): void {
    event.preventDefault(); // laying out megabytes in the field would take longer than reading them
    void take(event.clipboardData?.getData("text/plain") || event.clipboardData?.files[0]);
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a paste means the same on its buttons as in its field
    <div class="log-intake" onPaste={paste} onDrop={drop}>
      <textarea rows={3} aria-label={label} placeholder={label} onChange={(event) => take(event.currentTarget.value)} />
      {problem.value && (
        <p class="message error" role="alert">
          That cannot be used: {problem.value}
        </p>
      )}
      <div class="row">
        <FileButton onFiles={([file]) => take(file)}>Choose a file…</FileButton>
        {children}
      </div>
    </div>
  );
}
