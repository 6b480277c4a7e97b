// A few words on whatever the pointer rests on, in PTX and in CUDA source.

import type { Extension } from "@codemirror/state";
import { hoverTooltip, type Tooltip, tooltips } from "@codemirror/view";
import type { Hover } from "go/annotate";
import { call } from "../../shell/engine";
import { request } from "./settings";

const WORDS = { ptx: /[\w%$.]+(?:::[\w.]+)*/g, cuda: /\w+/g };
/** How far from the pointer a word may reach. */
const REACH = 300;

async function ask(language: "ptx" | "cuda", line: number, word: string): Promise<Hover[]> {
  if (language === "ptx") return (await call("explain.hover", { ...request.peek(), first: line, word })) ?? [];
  const text = await call("source.word", word);
  return text ? [{ title: word, text }] : [];
}

function draw(hovers: Hover[]): HTMLElement {
  const dom = Object.assign(document.createElement("div"), { className: "explain-hover" });
  for (const { title, text } of hovers) {
    const row = dom.appendChild(document.createElement("p"));
    row.append(Object.assign(document.createElement("code"), { textContent: title }), " ", text);
  }
  return dom;
}

/** `language` is asked at each hover: "ptx", "cuda", or anything else for none. */
export function hovers(language: () => string): Extension {
  const hover = hoverTooltip(async ({ state }, at, side): Promise<Tooltip | null> => {
    const [kind, line] = [language(), state.doc.lineAt(at)];
    if ((kind !== "ptx" && kind !== "cuda") || (at === line.to && side > 0)) return null;
    const start = Math.max(line.from, at - REACH);
    const words = [...state.sliceDoc(start, Math.min(line.to, at + REACH)).matchAll(WORDS[kind])];
    const word = words.find((match) => start + match.index <= at && at <= start + match.index + match[0].length);
    const found = word ? await ask(kind, line.number, word[0]).catch(() => []) : [];
    if (!word || found.length === 0) return null;
    const pos = start + word.index;
    return { pos, end: pos + word[0].length, above: true, create: () => ({ dom: draw(found) }) };
  });
  // The next pane would cover a tooltip that reached into it.
  return [hover, tooltips({ tooltipSpace: ({ dom }) => dom.getBoundingClientRect() })];
}
