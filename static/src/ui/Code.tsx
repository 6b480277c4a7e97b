import type { Language } from "go/highlight";
import type { Marks as Tokens } from "go/views";
import type { ComponentChild, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../shell/engine";

/** A short highlighted text. */
export function Code({ text, language = "ptx" }: { text: string; language?: Language }): JSX.Element {
  const [coloured, setColoured] = useState<Tokens & { text: string }>();
  useEffect(() => {
    call("highlight", { language }, text).then((tokens) => setColoured({ ...tokens, text }), reportError);
  }, [text, language]);
  const { classes = [], runs = [] } = coloured?.text === text ? coloured : {};
  const parts: ComponentChild[] = [];
  let at = 0;
  for (let i = 0; i < runs.length; i += 3) {
    const [start = 0, end = 0, index = 0] = runs.slice(i, i + 3);
    parts.push(text.slice(at, start), <span class={classes[index]}>{text.slice(start, end)}</span>);
    at = end;
  }
  return <code>{[...parts, text.slice(at)]}</code>;
}
