// Which exercises the student has passed. Each has its own key, so that tabs cannot undo each other's.

import type { Signal } from "@preact/signals";
import type { Lesson } from "go/course";
import { preference } from "../../shell/preference";
import { SITE } from "../workspace/store";
import { cardsOf, pathOf } from "./course";

const known = new Map<string, Signal<boolean>>();

export function passed(path: string): Signal<boolean> {
  const flag = known.get(path) ?? preference(`passed.${SITE}${path}`, false);
  known.set(path, flag);
  return flag;
}

export function progressIn(...lessons: Lesson[]): { done: number; all: number } {
  const paths = lessons.flatMap((lesson) => cardsOf(lesson).flatMap((card) => (card.exercise ? pathOf(lesson, card) : [])));
  return { done: paths.filter((path) => passed(path).value).length, all: paths.length };
}
