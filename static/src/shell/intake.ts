// Takes in what is pasted, dropped or picked.

import { EditorView } from "@codemirror/view";
import { openText, undoOpening } from "./document";
import { addEditorExtension, editor } from "./editor";
import { call, messageOf } from "./engine";
import { notify } from "./notices";
import type { Kind } from "./summary";

export interface Arrival {
  /** A file's bytes or a paste's text. */
  data: string | Uint8Array;
  /** Empty for a paste. */
  name: string;
  kind: Kind;
}

/** The engine's limit, checked here too so that a huge file is never loaded. */
const LARGEST = 64 * 2 ** 20;

const START = 64 * 2 ** 10;
const takers: ((arrival: Arrival) => Promise<boolean> | boolean)[] = [];
const fileTakers: ((file: File) => Promise<boolean> | boolean)[] = [];

/** Offers a feature each paste and file before it replaces the open text. It returns true if it took it. */
export function addTaker(taker: (typeof takers)[number]): void {
  takers.push(taker);
}

/** Offers a feature each file, of any size, before it is read. */
export function addFileTaker(taker: (typeof fileTakers)[number]): void {
  fileTakers.push(taker);
}

/** `whole` is false for what may be a part of the open text. */
async function recognise(data: Arrival["data"]): Promise<{ kind: Kind; whole: boolean }> {
  // Sending all of a large module takes longer than recognising it.
  if (await call<boolean>("opensModule", {}, data.slice(0, START))) return { kind: "ptx", whole: true };
  return call("recognise", {}, data);
}

async function take(data: Arrival["data"], name: string, insert?: () => void): Promise<void> {
  try {
    const { kind, whole } = await recognise(data);
    if (insert && !whole) return insert();
    for (const taker of takers) if (await taker({ data, name, kind })) return;
    await openText(data, { title: name });
  } catch (error) {
    notify(messageOf(error));
  }
}

export async function takeFiles(files: File[]): Promise<void> {
  // A module must be open before its source or log can join it.
  for (const file of files.toSorted((a, b) => Number(b.name.endsWith(".ptx")) - Number(a.name.endsWith(".ptx")))) {
    await takeFile(file).catch((error) => notify(`${file.name}: ${messageOf(error)}`));
  }
}

async function takeFile(file: File): Promise<void> {
  for (const taker of fileTakers) if (await taker(file)) return;
  if (file.size > LARGEST) throw new Error(`it holds ${Math.ceil(file.size / 2 ** 20)} MB, and the limit is 64 MB.`);
  await take(new Uint8Array(await file.arrayBuffer()), file.name);
}

function inField({ target }: Event): boolean {
  return target instanceof Element && target.closest("input, textarea, [contenteditable=true]") !== null;
}

function paste(event: ClipboardEvent, insert?: (text: string) => void): void {
  event.preventDefault();
  const [text, files] = [event.clipboardData?.getData("text/plain") ?? "", [...(event.clipboardData?.files ?? [])]];
  if (text.trim()) void take(text, "", insert && (() => insert(text)));
  else if (files.length) void takeFiles(files);
  else notify("There is no text on the clipboard. Copy PTX, a ptxas build log or CUDA source, then paste again.");
}

addEditorExtension(
  EditorView.domEventHandlers({
    paste(event) {
      const { from, to } = editor.state.selection.main;
      if (to - from === editor.state.doc.length) paste(event);
      else if (/\S.*\n.*\n/.test(event.clipboardData?.getData("text/plain").slice(0, 100_000) ?? "")) {
        paste(event, (text) =>
          editor.dispatch(editor.state.replaceSelection(text), { userEvent: "input.paste", scrollIntoView: true }),
        );
      }
    },
    drop: (event) => Boolean(event.dataTransfer?.files.length),
  }),
);

addEventListener("paste", (event) => {
  if (!event.defaultPrevented && !inField(event)) paste(event);
});
addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !inField(event)) undoOpening();
});
addEventListener("dragover", (event) => {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
});
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  void takeFiles([...event.dataTransfer.files]);
});
