// Talks to "warpglass serve". On a static host there is no marker, and nothing is ever requested.

import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { messageOf } from "../../shell/engine";
import type { Machine } from "./types";

interface Session {
  token: string;
  /** Whether the routes that run code are on. */
  tools: boolean;
  file?: string;
  /** How the files begin that cuobjdump reads, in base64. */
  binaries: string[];
}

const marker = document.querySelector<HTMLMetaElement>("meta[name=warpglass-server]");

export const served = marker !== null;
export const followsFile = marker?.dataset.follows === "true";

let token = "";

async function post(route: string, init: RequestInit = {}): Promise<Response> {
  // Under the page's own referrer policy some browsers would send the Origin as "null".
  const request: RequestInit = {
    ...init,
    method: "POST",
    referrerPolicy: "same-origin",
    headers: { "X-Warpglass-Token": token },
  };
  return fetch(marker?.content + route, request).catch(() => {
    throw new Error("the server does not answer; start warpglass again");
  });
}

async function read<T>(response: Response): Promise<T> {
  if (response.ok) return response.json();
  const refusal: { error?: string } = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `the server answered with status ${response.status}`);
}

/** Asks anew each time, since the server may have been restarted with another token. */
export async function openSession(): Promise<Session> {
  const session = await read<Session>(await post("session"));
  token = session.token;
  return session;
}

export async function ask<T>(route: string, request: object = {}, signal: AbortSignal | null = null): Promise<T> {
  await openSession();
  return read<T>(await post(route, { body: request instanceof Blob ? request : JSON.stringify(request), signal }));
}

/** The machine's GPU and tools, or why they cannot be had. Both are absent while the server looks. */
interface Survey {
  machine?: Machine;
  problem?: string;
}

const survey = signal<Survey>({});

export async function surveyMachine(): Promise<Survey> {
  try {
    const { tools } = await openSession();
    survey.value = tools
      ? { machine: await ask<Machine>("machine") }
      : { problem: "other machines can reach this server, so it runs no code" };
  } catch (error) {
    survey.value = { problem: messageOf(error) };
  }
  return survey.value;
}

export function useSurvey(): Survey {
  useEffect(() => {
    if (served) void surveyMachine();
  }, []);
  return survey.value;
}
