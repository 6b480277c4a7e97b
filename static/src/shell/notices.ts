// One passing message at a time, shown above the page.

import { signal } from "@preact/signals";

export interface Notice {
  text: string;
  action?: { label: string; run(): void };
}

export const notice = signal<Notice | undefined>(undefined);

export function notify(text: string, action?: Notice["action"]): void {
  notice.value = { text, action };
}
