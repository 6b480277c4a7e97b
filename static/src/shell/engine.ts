// Calls into the Go engine. The reader answers those that it has; the rest go to the simulator,
// which is loaded later and given the open text only when a call needs it.

import { type ReadonlySignal, signal } from "@preact/signals";
import type { Symbol as ModuleSymbol, Calls as PageCalls } from "go/page";
import type { SourceFile } from "go/reading";
import type { Calls as ViewCalls } from "go/views";
import { painted } from "../ui/painted";
import { EngineWorker } from "./EngineWorker";

export type Bytes = Uint8Array<ArrayBuffer>;

type Calls = PageCalls & ViewCalls;
export type CallName = keyof Calls;
export type Result<N extends CallName> = Calls[N][1];

/** What Go can read as a T: it takes a missing field for zero, and minds no capital letter. */
export type Sent<T> = T extends unknown[] | string | number | boolean
  ? T
  : { [K in keyof T as string extends K ? K : Uncapitalize<K & string>]?: Sent<T[K]> };

// A whole symbol may stand for its Ref.
type Known<A, T> = A extends unknown[] | string | number | boolean | undefined | ModuleSymbol
  ? unknown
  : { [K in keyof A]: K extends keyof T ? Known<A[K], NonNullable<T[K]>> : never };

/** A, if Go would drop none of its fields. */
export type Only<A, T> = A & NoInfer<Known<A, T>>;

export type Args<N extends CallName> = Sent<Calls[N][0]>;

/** Why the reader last stopped. The next call starts another, which has nothing open. */
export const crash = signal<Error | undefined>(undefined);

/** Why the simulator last stopped, taking its run with it. */
export const simulatorCrash = signal<Error | undefined>(undefined);

type Opening = [args: unknown, data: string | Uint8Array];
let opened: Opening | undefined;
let simulated: Opening | undefined;
let prior: Promise<void> | undefined;
let sources: ReadonlySignal<SourceFile[]> | undefined;
/** The sources that each worker was last given. */
const linked = new Map<EngineWorker, SourceFile[]>();

const reader = new EngineWorker("reader", (error) => {
  readerCalls = undefined;
  linked.delete(reader);
  crash.value = error;
});
const simulator = new EngineWorker("simulator", (error) => {
  simulated = undefined;
  linked.delete(simulator);
  simulatorCrash.value = error;
});
let readerCalls: Promise<string[]> | undefined = reader.call("calls");

export function assetUrl(name: string): URL {
  return new URL(name, import.meta.url);
}

/** Loads the simulator ahead of its first use. */
export function warmUpSimulator(): void {
  simulator.call("calls").catch(() => {});
}

/** Has every call see these source files beside the open text. */
export function followSources(files: ReadonlySignal<SourceFile[]>): void {
  sources = files;
}

function sendSources(worker: EngineWorker): void {
  const [files = [], had = []] = [sources?.peek(), linked.get(worker)];
  if (files === had || files.length + had.length === 0) return;
  linked.set(worker, files);
  worker.call("sources", files).catch(() => {});
}

async function callReader<T>(name: string, args: unknown, data: string | Uint8Array = ""): Promise<T> {
  sendSources(reader);
  const result = await reader.call<T>(name, args, data);
  if (name === "open") opened = [args, data];
  return result;
}

/** The open text without its wrapping, which the simulator then need not take off again. */
export async function unwrappedText(): Promise<string> {
  const text = await callText("text");
  opened = [{}, text];
  return text;
}

/**
 * Gives some work the reader to itself, through the function that it is passed. All other calls and the simulator's
 * answers wait until its result is painted: on two cores even the other worker would delay that.
 */
export function withPriority<T>(work: (ask: typeof call) => Promise<T>): Promise<T> {
  const done = work(callReader);
  prior = Promise.allSettled([prior, done]).then(painted);
  return done;
}

/** Waits for the work that has priority now, so that a question need not be worded long before it can be asked. */
export async function afterPriority(): Promise<void> {
  await prior;
}

export async function call<N extends CallName, A extends Args<N>>(
  name: N,
  args?: Only<A, Args<N>>,
  data: string | Uint8Array = "",
): Promise<Result<N>> {
  readerCalls ??= reader.call("calls");
  const forReader = (await readerCalls).includes(name);
  await prior;
  if (forReader) return callReader(name, args, data);
  if (opened && opened !== simulated) {
    simulated = opened;
    // If this fails, so does the call behind it.
    simulator.call("open", ...opened).catch(() => {});
  }
  sendSources(simulator);
  return simulator.call<Result<N>>(name, args, data).finally(() => prior);
}

type BytesCall = { [N in CallName]: Result<N> extends Bytes ? N : never }[CallName];

/** For a handler that returns text as rpc.Bytes. */
export async function callText<N extends BytesCall, A extends Args<N>>(
  name: N,
  args?: Only<A, Args<N>>,
  data: string | Uint8Array = "",
): Promise<string> {
  return new TextDecoder().decode(await call<N, A>(name, args, data));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
