// What the engine found in the open text (ptx/internal/page/document.go).

import { signal } from "@preact/signals";
import type { Summary } from "go/page";

/** Replaced each time that the engine has read the text, so after every edit. */
export const summary = signal<Summary | undefined>(undefined);

/** Counts the texts that have been opened. An edit leaves it alone. */
export const openings = signal(0);
