// The logs that the page holds, and what the engine makes of them.

import { batch, effect, signal } from "@preact/signals";
import type { Comparison, Joined } from "go/buildlog";
import type { LogAssessment, LogView, LogRow as Row } from "go/views";
import { arriving, edits } from "../../shell/document";
import { editorText } from "../../shell/editor";
import { call, crash, messageOf, withPriority } from "../../shell/engine";
import { learnNames } from "../../shell/names";
import { notify } from "../../shell/notices";
import { showPanel } from "../../shell/registry";
import { savedWork, scoped } from "../../shell/saved";
import { openings, summary } from "../../shell/summary";
import type { Log } from "./rows";

export const isBlockSize = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= 1024;

/** The threads per block that occupancy assumes. */
export const blockSize = savedWork("log.block", "block size", 256, isBlockSize);
/** The log that goes with the open PTX. */
export const joinedText = savedWork("log.joined", "build log", "");
/** The log that the open one is compared with. It is the earlier of the two unless swapped. */
const baselineText = savedWork("log.baseline", "comparison", "");
export const swapped = savedWork("log.swapped", "comparison", false);
/** The count of edits at which the joined log's lines were right. */
export const joinedAt = signal(0);

export interface Reading {
  /** The open log, or the one joined to the open PTX. */
  log?: Log;
  joined?: Joined;
  compared?: { before: Log; after: Log; comparison: Comparison };
}

export const reading = scoped<Reading>({});

/** Compares the open log with an earlier one, or with none. */
export function setBaseline(text: string): void {
  batch(() => {
    [baselineText.value, swapped.value] = [text, false];
  });
}

/** Joins a build log to the open PTX. */
export function joinLog(text: string): void {
  joinedText.value = text;
  joinedAt.value = edits.peek();
}

/** Joins a build log to the open PTX, and shows it in the Build panel. */
export function attachLog(text: string): void {
  joinLog(text);
  showPanel("build");
}

/** What the engine holds in each of its slots. */
const held = new Map<string, { text: string; block: number; log: Promise<Log> }>();

function logOf(contents: LogView, { fits, summary }: LogAssessment, text: string, block: number): Log {
  const fitOfRow = new Map(fits.flatMap((fit) => fit.rows.map((i) => [contents.rows[i] as Row, fit] as const)));
  return { ...contents, text, block, summary, fits: fitOfRow };
}

/** With `anew`, it is assessed again, as it must be when the PTX that it is joined to may have changed. */
function read(slot: string, text: string, block: number, anew = false, ask = call): Promise<Log> {
  const known = held.get(slot);
  if (known?.text === text && known.block === block && !anew) return known.log;
  const log = Promise.all([
    known?.text === text ? known.log : ask("log.read", { slot }, text),
    ask("log.assess", { slot, block }),
  ]).then((answers) => logOf(...answers, text, block));
  held.set(slot, { text, block, log });
  log.catch(() => held.get(slot)?.log === log && held.delete(slot));
  return log;
}

async function readAll(): Promise<Reading> {
  const [kind, block] = [summary.peek()?.kind, blockSize.peek()];
  if (kind === "ptx" && joinedText.peek()) {
    return { log: await read("shown", joinedText.peek(), block, true), joined: await call("log.join", { slot: "shown" }) };
  }
  if (kind !== "log") return {};
  const log = await read("shown", editorText(), block);
  if (!baselineText.peek()) return { log };
  const other = await read("other", baselineText.peek(), block);
  const [before, after, slots] = swapped.peek()
    ? [log, other, { before: "shown", after: "other" }]
    : [other, log, { before: "other", after: "shown" }];
  return { log, compared: { before, after, comparison: await call("log.compare", slots) } };
}

let turn = 0;
let underWay = false;
let queue = Promise.resolve();

// Readings take turns, and one that a later change has overtaken is dropped.
effect(() => {
  for (const input of [summary, blockSize, joinedText, baselineText, swapped]) void input.value;
  const mine = ++turn;
  queue = queue
    .then(async () => {
      underWay = true;
      const result = mine === turn && (await readAll());
      if (result && mine === turn) reading.value = result;
      if (result) learnNames(result.log?.rows ?? [], () => mine === turn);
    })
    .catch((error) => notify(`The log could not be read: ${messageOf(error)}`))
    .finally(() => (underWay = false));
});

// A head start, unless it could overtake another reading, or the editor would hand the text back without its carriage returns.
arriving.subscribe((text) => {
  if (text === undefined || summary.peek()?.kind !== "log" || underWay || text.includes("\r")) return;
  void withPriority((ask) => read("shown", text, blockSize.peek(), false, ask)).catch(() => {});
});

openings.subscribe(() => {
  joinedAt.value = edits.peek();
});
crash.subscribe(() => held.clear());
