// Calls into the Go engine, which runs in a worker. They are answered in order.

import { signal } from "@preact/signals";

interface Reply {
  id: number;
  reply: Uint8Array;
  raw: boolean;
  error?: string;
}

export type Bytes = Uint8Array<ArrayBuffer>;

/** Why the worker last stopped. The next call starts another, which has nothing open. */
export const crash = signal<Error | undefined>(undefined);

const waiting = new Map<number, { resolve(reply: Reply): void; reject(error: Error): void }>();
let lastId = 0;
let worker: Worker | undefined = start();

export function assetUrl(name: string): URL {
  return new URL(name, import.meta.url);
}

function start(): Worker {
  const started = new Worker(assetUrl("worker.js"));
  started.onmessage = ({ data }: MessageEvent<Reply>) => {
    waiting.get(data.id)?.resolve(data);
    waiting.delete(data.id);
  };
  started.onerror = (event) => {
    event.preventDefault();
    started.terminate();
    if (worker !== started) return;
    worker = undefined;
    const error = new Error(`The engine stopped: ${event.message ?? "it could not be loaded"}`);
    for (const { reject } of waiting.values()) reject(error);
    waiting.clear();
    crash.value = error;
  };
  return started;
}

/** A handler that returns rpc.Bytes gives Bytes; any other gives its JSON. */
export async function call<T>(name: string, args: unknown = {}, data: string | Uint8Array = ""): Promise<T> {
  const id = ++lastId;
  const { reply, raw, error } = await new Promise<Reply>((resolve, reject) => {
    waiting.set(id, { resolve, reject });
    worker ??= start();
    worker.postMessage({ id, name, args: JSON.stringify(args), data });
  });
  if (error !== undefined) throw new Error(error);
  return raw ? (reply as T) : JSON.parse(new TextDecoder().decode(reply));
}

/** For a handler that returns text as rpc.Bytes. */
export async function callText(name: string, args: unknown = {}, data: string | Uint8Array = ""): Promise<string> {
  return new TextDecoder().decode(await call<Bytes>(name, args, data));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
