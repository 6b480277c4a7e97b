import type { JSX } from "preact";

/** Shows what Go has rendered, in which all of a lesson's own markup is escaped. */
export function Markup({ html, class: name = "lessons-text" }: { html: string; class?: string }): JSX.Element {
  return <div class={name} dangerouslySetInnerHTML={{ __html: html }} />;
}
