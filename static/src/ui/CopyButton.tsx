import { useSignal } from "@preact/signals";
import type { JSX } from "preact";

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): JSX.Element {
  const outcome = useSignal("");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      outcome.value = "Copied";
    } catch {
      outcome.value = "Select it and copy";
    }
    setTimeout(() => (outcome.value = ""), 2000);
  }
  return (
    <button type="button" onClick={copy}>
      {outcome.value || label}
    </button>
  );
}
