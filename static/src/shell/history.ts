// The one history. Edits, changes to the user's work and openings are all steps in it, whatever has the focus.

import { messageOf } from "./engine";
import { notice, notify } from "./notices";

/** Takes a step back, and gives what takes that back in turn. */
export type Revert = () => Revert | Promise<Revert>;

interface Step {
  revert: Revert;
  /** Completes "Undid …", for a step whose undoing might go unseen. */
  what?: string;
}

const REMEMBERED = 300;
const [past, future]: [Step[], Step[]] = [[], []];
let queue = Promise.resolve();
let lastGroup: unknown;
let acted = false;
/** The text field that the user is typing in, and what it held before. */
let typing: { field: HTMLInputElement | HTMLTextAreaElement; held: string } | undefined;

function moveOn(group?: unknown): void {
  [lastGroup, acted] = [group, false];
  if (notice.peek()?.ofStep) notice.value = undefined;
}

/** Adds a step that has just been made. Steps in a row with the same `group` are undone as one. */
export function record(step: Step, group?: unknown): void {
  if (!group || group !== lastGroup) past.push(step);
  past.splice(0, past.length - REMEMBERED);
  future.length = 0;
  moveOn(group);
}

/** Like `record`, unless the user has done nothing since the last step: then it is a consequence of that. */
export function recordIfPrompted(step: Step): void {
  if (acted) record(step, typing);
}

/** Tells of the last step, for as long as it is the last. */
export function announce(text: string, action = { label: "Undo", run: undo }): void {
  notice.value = { text, action, ofStep: true };
}

function travel(from: Step[], to: Step[], tell: (what: string) => void): Promise<void> {
  queue = queue
    .then(async () => {
      const step = from.pop();
      if (!step) return;
      to.push({ ...step, revert: await step.revert() });
      moveOn();
      if (step.what) tell(step.what);
    })
    .catch((error) => notify(messageOf(error)));
  return queue;
}

export function undo(): Promise<void> {
  return travel(past, future, (what) => announce(`Undid ${what}.`, { label: "Redo", run: redo }));
}

export function redo(): Promise<void> {
  return travel(future, past, (what) => announce(`Redid ${what}.`));
}

function command(event: Event, backward: boolean): void {
  // What is being typed in a field is the browser's to undo, until none of it is left.
  if (typing?.field === event.target && (!backward || typing.field.value !== typing.held)) return;
  event.preventDefault();
  // A field with the focus may not follow a change of what it stands for.
  if (event.target instanceof HTMLInputElement && event.target.type === "text") event.target.blur();
  void (backward ? undo() : redo());
}

for (const type of ["keydown", "click", "input", "paste", "drop"]) addEventListener(type, () => (acted = true), true);
for (const type of ["change", "focusout"]) addEventListener(type, () => (typing = undefined), true);

addEventListener("beforeinput", (event) => {
  const field = event.target;
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) typing ??= { field, held: field.value };
  // From a menu, or a phone's gesture.
  else if (event.inputType.startsWith("history")) command(event, event.inputType === "historyUndo");
});

addEventListener("keydown", (event) => {
  // Unlike `key`, this is the Latin letter on any keyboard.
  const letter = (event.ctrlKey || event.metaKey) && !event.altKey && String.fromCharCode(event.keyCode);
  if (letter === "Z" || (letter === "Y" && event.ctrlKey)) command(event, letter === "Z" && !event.shiftKey);
});
