import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  /** What a screen reader calls it. */
  name: string;
  text: string;
  placeholder?: string;
  invalid: boolean;
  long?: boolean;
  onText(text: string): void;
}

/** A text field whose text comes back from the engine later, and tidied: it is left alone while the user types. */
export function Field({ name, text, placeholder, invalid, long, onText }: Props): JSX.Element {
  const element = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (element.current && element.current !== document.activeElement) element.current.value = text;
  }, [text]);
  const Tag = long ? "textarea" : "input";
  return (
    <Tag
      ref={element}
      aria-label={name}
      aria-invalid={invalid}
      placeholder={placeholder}
      size={4}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={() => onText(element.current?.value ?? "")}
    />
  );
}
