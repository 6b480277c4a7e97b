import { type Signal, signal } from "@preact/signals";

/** A signal that this browser remembers, whatever text is open. */
export function preference<T>(key: string, initial: T): Signal<T> {
  const name = `warpglass.1.${key}`;
  const value = signal(initial);
  // Storage throws where it is switched off or full, and a preference is not worth a message.
  try {
    const stored = JSON.parse(localStorage.getItem(name) ?? "null");
    if (stored !== null && typeof stored === typeof initial) value.value = stored;
  } catch {}
  value.subscribe((now) => {
    try {
      if (now === initial) localStorage.removeItem(name);
      else localStorage.setItem(name, JSON.stringify(now));
    } catch {}
  });
  return value;
}
