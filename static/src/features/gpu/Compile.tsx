// Turns CUDA source into PTX with the machine's compiler.

import type { Compilation } from "go/toolkit";
import type { JSX } from "preact";
import { origin } from "../../shell/document";
import { editorText } from "../../shell/editor";
import { call, messageOf } from "../../shell/engine";
import { notify } from "../../shell/notices";
import { preference } from "../../shell/preference";
import { currentFunction } from "../../shell/selection";
import { plural } from "../../ui/words";
import { openWithSource } from "../source/source";
import { markInEditor, newJob } from "./job";
import { Action, ArchChoice, chooseArch, Messages, Output, sentence } from "./parts";
import { ask, useSurvey } from "./server";

/** What the server calls the source, and so what the PTX's line information names. */
const SOURCE_NAME = "kernel.cu";

const job = newJob<Compilation>();
markInEditor(job, "compiler");
const chosenArch = preference("compileArch", "");
/** Separated by spaces. */
const chosenFlags = preference("compileFlags", "");

function compile(arch: string, flags: string[]): void {
  void job.start(async (cancelled) => {
    const [source, title] = [editorText(), origin.peek().title || SOURCE_NAME];
    const result = await ask("compile", { source, arch, flags }, cancelled);
    if (result.ok) {
      await openWithSource(result.ptx, { name: SOURCE_NAME, text: source }, `${title}, compiled by ${result.compiler}`);
      const warnings = result.diagnostics ?? [];
      const [first] = warnings;
      if (!currentFunction.peek()) await call("explain.overview", {}).catch((error) => notify(sentence(messageOf(error))));
      else if (first)
        notify(`${plural(warnings.length, "warning")}, first at line ${first.line} of the source: ${first.message}`);
    }
    return result;
  });
}

export function Compile(): JSX.Element | null {
  const { machine, problem } = useSurvey();
  if (problem) return <p class="message">It cannot be compiled here: {problem}.</p>;
  if (!machine?.compiler) return null;
  const { name, version, archs = [] } = machine.compiler;
  const arch = chooseArch(archs, chosenArch.value, machine.gpu?.arch, "sm_80");
  const flags = (machine.flags ?? []).map(({ flag }) => flag).filter((flag) => chosenFlags.value.split(" ").includes(flag));
  const toggle = (flag: string): void => {
    chosenFlags.value = (flags.includes(flag) ? flags.filter((other) => other !== flag) : [...flags, flag]).join(" ");
  };
  const { result } = job.state.value;
  return (
    <section class="prose gpu gpu-compile" aria-label="Compile">
      <h2>Compile it here</h2>
      <p>
        This machine has {name} {version}. The PTX opens beside its source, and Back returns here.
      </p>
      <div class="row">
        {machine.flags?.map(({ flag, label }) => (
          <label key={flag} title={flag}>
            <input type="checkbox" checked={flags.includes(flag)} onChange={() => toggle(flag)} /> {label}
          </label>
        ))}
      </div>
      <Action job={job} label="Compile" onStart={() => compile(arch, flags)}>
        <ArchChoice archs={archs} arch={arch} onChoose={(choice) => (chosenArch.value = choice)} />
      </Action>
      {result && (
        <div role="alert">
          <Messages messages={result.diagnostics} />
          <Output title={`What ${name} printed`} text={result.log} open={!result.diagnostics?.length} />
        </div>
      )}
    </section>
  );
}
