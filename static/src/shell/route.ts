// The address's fragment names the page that is showing: "" for the explorer, or as in "reference/shfl".

import { computed, signal } from "@preact/signals";

export const route = signal(location.hash.slice(1));
/** The route cut at its first slash. */
export const pageId = computed(() => route.value.split("/")[0] ?? "");
export const pagePath = computed(() => route.value.slice(pageId.value.length + 1));

/** With ?embed the page is a compact view for another page's iframe. */
export const embedded = new URLSearchParams(location.search).has("embed");

export function goTo(next: string, how: "pushState" | "replaceState" = "pushState"): void {
  if (next === route.peek()) return;
  history[how](null, "", next ? `#${next}` : location.pathname + location.search);
  route.value = next;
}

addEventListener("hashchange", () => {
  route.value = location.hash.slice(1);
});
