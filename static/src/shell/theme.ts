import { computed, effect, signal } from "@preact/signals";
import { preference } from "./preference";

const system = matchMedia("(prefers-color-scheme: dark)");
const systemDark = signal(system.matches);
const chosen = preference("theme", "");

system.addEventListener("change", () => {
  systemDark.value = system.matches;
});

export const dark = computed(() => (chosen.value ? chosen.value === "dark" : systemDark.value));

export function toggleTheme(): void {
  chosen.value = dark.peek() ? "light" : "dark";
}

effect(() => {
  document.documentElement.style.colorScheme = dark.value ? "dark" : "light";
});
