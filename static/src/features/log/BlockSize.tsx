import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { blockSize, isBlockSize } from "./state";

export function BlockSize(): JSX.Element {
  const refused = useSignal<string | undefined>(undefined);
  function take({ value }: HTMLInputElement): void {
    refused.value = isBlockSize(Number(value)) ? undefined : value;
    if (refused.value === undefined) blockSize.value = Number(value);
  }
  return (
    <label class="log-block">
      Assuming blocks of{" "}
      <input
        type="number"
        min={0}
        max={1024}
        step={32}
        value={refused.value ?? blockSize.value}
        aria-invalid={refused.value !== undefined}
        onInput={(event) => take(event.currentTarget)}
      />{" "}
      threads{" "}
      {refused.value !== undefined && (
        <span class="tag error" role="alert">
          1 to 1,024; still using {blockSize.value}
        </span>
      )}
    </label>
  );
}
