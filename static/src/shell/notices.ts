// One passing message at a time, shown above the page.

import { signal } from "@preact/signals";

export interface Notice {
  text: string;
  action?: { label: string; run(): void };
  /** It speaks of the last step of the history, and goes with the next. */
  ofStep?: boolean;
}

export const notice = signal<Notice | undefined>(undefined);

export function notify(text: string, action?: Notice["action"]): void {
  notice.value = { text, action };
}
