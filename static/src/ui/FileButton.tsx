import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";

interface Props {
  class?: string;
  multiple?: boolean;
  onFiles(files: File[]): unknown;
  children: ComponentChildren;
}

export function FileButton({ multiple, onFiles, children, ...button }: Props): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" {...button} onClick={() => input.current?.click()}>
        {children}
      </button>
      <input
        type="file"
        hidden
        ref={input}
        multiple={multiple}
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
    </>
  );
}
