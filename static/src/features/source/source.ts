// The source that the open PTX was compiled from, and how their lines belong together.

import { computed } from "@preact/signals";
import { openText, origin } from "../../shell/document";
import { editorText } from "../../shell/editor";
import { call, callText } from "../../shell/engine";
import { type Arrival, addTaker } from "../../shell/intake";
import { goTo } from "../../shell/route";
import { savedWork } from "../../shell/saved";
import { currentFunction, selectedLine } from "../../shell/selection";
import { summary } from "../../shell/summary";
import { following } from "../explain/answers";

export interface SourceFile {
  /** May be empty. */
  name: string;
  text: string;
}

export const attachedSource = savedWork<SourceFile | undefined>("source", "source", undefined, (stored) => {
  const { name, text } = (stored ?? {}) as Partial<SourceFile>;
  return typeof name === "string" && typeof text === "string";
});

/** Opens PTX with its source beside it. */
export function openWithSource(ptx: string | Uint8Array, source: SourceFile, title = source.name): Promise<boolean> {
  return openText(ptx, { title, state: { source } });
}

export const links = following(() => {
  const [ref, source] = [currentFunction.value, attachedSource.value];
  return ref && source && (() => call("source.link", { ...ref, file: source.name }, source.text));
});

/** The files that the open PTX says it was compiled from. */
export const sourceFiles = following(() => () => call("source.files"));

/** The source line that the selected line came from, or 0. */
export const selectedSourceLine = computed(
  () =>
    links.value?.runs.find(({ firstLine, lastLine }) => firstLine <= selectedLine.value && selectedLine.value <= lastLine)
      ?.sourceLine ?? 0,
);

export function baseName(path: string): string {
  return path.split(/[\\/]/).at(-1) ?? "";
}

export async function attach({ data, name }: Pick<Arrival, "data" | "name">): Promise<void> {
  attachedSource.value = { name, text: await callText("source.decode", { pasted: name === "" }, data) };
}

/** Source joins PTX that has .loc lines, whichever of the two comes first. */
addTaker(50, async ({ data, name, kind, place }) => {
  if (place === "editor") return false;
  const open = summary.peek()?.kind;
  if (open === "cuda" && kind === "ptx") {
    const located = /\.loc\s/.test(await callText("source.decode", {}, data));
    return located && openWithSource(data, { name: origin.peek().title, text: editorText() }, name);
  }
  if (open !== "ptx" || kind === "ptx" || kind === "log") return false;
  const files = ((await call("source.files")) ?? []).map(baseName);
  // A source may be in any language. A file of another language must have a name that the PTX gives.
  if (kind === "cuda" || !name ? files.length === 0 : !files.includes(name)) return false;
  await attach({ data, name });
  goTo("");
  return true;
});
