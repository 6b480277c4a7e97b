// The list of lessons at #lessons, one at #lessons/divergence, and the gallery at #examples.

import type { Course, Lesson } from "go/course";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { pagePath } from "../../shell/route";
import { ExampleCard, ExerciseCard, KernelCard } from "./cards";
import { allLessons, examples, type Loaded, lessons, pathOf } from "./course";
import { Markup } from "./Markup";
import { progressIn } from "./progress";
import { findAnswers } from "./work";

function Waiting({ error }: Loaded): JSX.Element {
  return <p class="empty">{error ?? "Loading…"}</p>;
}

function LessonTile({ lesson, number }: { lesson: Lesson; number: number }): JSX.Element {
  const { done, all } = progressIn(lesson);
  return (
    <li class="card lessons-tile">
      <h3>
        <span class="lessons-number">{number}</span>
        <a href={`#lessons/${lesson.id}`}>{lesson.title}</a>
        {done > 0 && <span class="tag good">{done === all ? "✓ Passed" : `${done} of ${all}`}</span>}
      </h3>
      <p class="lessons-text">{lesson.summary}</p>
    </li>
  );
}

function Contents({ course }: { course: Course }): JSX.Element {
  const { done, all } = progressIn(...course.lessons);
  return (
    <section>
      <h2>{course.title}</h2>
      {all > 0 && (
        <p class="muted">
          The simulator grades the exercises, so you need no GPU. Your work stays in this browser. Passed: {done} of {all}.
        </p>
      )}
      <ol class="lessons-tiles">
        {course.lessons.map((lesson, i) => (
          <LessonTile key={lesson.id} lesson={lesson} number={i + 1} />
        ))}
      </ol>
    </section>
  );
}

function LessonView({ lesson, course }: { lesson: Lesson; course: Course }): JSX.Element {
  const at = course.lessons.indexOf(lesson);
  const [previous, next] = [course.lessons[at - 1], course.lessons[at + 1]];
  useEffect(() => void findAnswers(), []);
  return (
    <article class="prose lessons-lesson">
      <p class="muted">
        <a href="#lessons">{course.title}</a> · {at + 1} of {course.lessons.length}
      </p>
      <h2>{lesson.title}</h2>
      {lesson.parts.map(({ html = "", card }, i) => {
        const View = card?.exercise ? ExerciseCard : KernelCard;
        return card ? <View key={card.id} card={card} path={pathOf(lesson, card)} /> : <Markup key={i} html={html} />;
      })}
      <nav aria-label="Other lessons">
        <span>{previous && <a href={`#lessons/${previous.id}`}>← {previous.title}</a>}</span>
        <span>{next && <a href={`#lessons/${next.id}`}>{next.title} →</a>}</span>
      </nav>
    </article>
  );
}

export function Lessons(): JSX.Element {
  const { courses } = lessons.value;
  const [id = "", anchor = ""] = pagePath.value.split("/");
  const named = (name: string, given: string): boolean => name === given || encodeURIComponent(name) === given;
  const lesson = allLessons.value.find((other) => named(other.id, id));
  const course = lesson && courses?.find((other) => other.lessons.includes(lesson));
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const places = [...(top.current?.querySelectorAll("[id^='lessons/']") ?? [])];
    const place = places.find((element) => named(element.id.split("/")[2] ?? "", anchor));
    (place ?? top.current)?.scrollIntoView({ block: place?.matches(".card") ? "center" : "start" });
  }, [lesson, anchor]);
  if (!courses) return <Waiting {...lessons.value} />;
  return (
    <div ref={top}>
      {lesson && course ? (
        <LessonView key={lesson.id} lesson={lesson} course={course} />
      ) : (
        <div class="prose lessons-index">
          {id && <p class="message warning">This site has no lesson at that address.</p>}
          {courses.map((each) => (
            <Contents key={each.title} course={each} />
          ))}
        </div>
      )}
    </div>
  );
}

export function Examples(): JSX.Element {
  const gallery = examples.value.courses?.[0]?.lessons[0];
  if (!gallery) return <Waiting {...examples.value} />;
  return (
    <div class="prose lessons-index">
      <h2>{gallery.title}</h2>
      <div class="lessons-tiles">
        {gallery.parts.map(({ html = "", card }, i) =>
          card ? <ExampleCard key={card.id} card={card} /> : <Markup key={i} html={html} />,
        )}
      </div>
    </div>
  );
}
