// Runs the launch on the GPU and in the simulator, and shows how they compare.

import type { Kernel as KernelRun, Verification } from "go/gpu";
import type { Machine } from "go/server";
import type { Difference, Element as DifferingElement } from "go/verify";
import type { JSX } from "preact";
import { textRead } from "../../shell/document";
import { editorText } from "../../shell/editor";
import { readableName } from "../../shell/names";
import { download } from "../../ui/download";
import { LineLink } from "../../ui/LineLink";
import { count, plural } from "../../ui/words";
import { ensureLaunch, launchKernel, launchText, runSettings } from "../launch/launch";
import { markInEditor, newJob } from "./job";
import { Action, bytes, Figures, Messages, Output, spills } from "./parts";
import { ask } from "./server";

const VERDICTS = {
  match: { title: "Match", tone: "good" },
  open: { title: "Allowed differences", tone: "warning" },
  mismatch: { title: "Mismatch", tone: "error" },
  incomplete: { title: "Incomplete", tone: "error" },
};

const job = newJob<Verification & { launch: string }>();
markInEditor(job, "GPU");

function check(): void {
  void job.start(async (cancelled) => {
    await textRead();
    const launch = await ensureLaunch();
    const request = {
      text: editorText(),
      launch,
      module: launchKernel.peek()?.module,
      instructions: runSettings.peek().instructions,
    };
    return { ...(await ask("verify", request, cancelled)), launch };
  });
}

function KernelFigures({ kernel }: { kernel: KernelRun }): JSX.Element {
  return (
    <>
      <h4 class="gpu-name" title={readableName(kernel.name).full}>
        {readableName(kernel.name).short}
      </h4>
      <Figures
        figures={{
          "Time, one launch": `${kernel.milliseconds.toFixed(3)} ms`,
          Registers: kernel.registers,
          Spills: spills(kernel.spillStores, kernel.spillLoads),
          Shared: bytes(kernel.shared),
          Occupancy: `${Math.round(100 * kernel.occupancy)}%, ${plural(kernel.blocksPerSM, "block")} per SM`,
        }}
      />
    </>
  );
}

function ElementRows({ element }: { element: DifferingElement }): JSX.Element {
  const { writer } = element;
  return (
    <tbody>
      <tr>
        <th scope="rowgroup" rowSpan={2}>
          {element.index}
        </th>
        <td title={element.simulatorBits}>{element.simulator === element.gpu ? element.simulatorBits : element.simulator}</td>
        <td title={element.gpuBits}>{element.simulator === element.gpu ? element.gpuBits : element.gpu}</td>
        <td class="number">{element.ulp ?? "–"}</td>
      </tr>
      <tr>
        <td colSpan={3} class="muted">
          {writer ? (
            <>
              <LineLink line={writer.line} />, block ({writer.block.join(", ")}), thread ({writer.thread.join(", ")})
            </>
          ) : (
            "never written in the simulator"
          )}
        </td>
      </tr>
    </tbody>
  );
}

function BufferDifference({ difference }: { difference: Difference }): JSX.Element {
  return (
    <div class="card">
      <h4 class="gpu-name">
        {difference.buffer}: {count(difference.differing)} of {plural(difference.count, `${difference.type} element`)} differ
      </h4>
      {difference.reasons?.map(({ cause, count: elements, explanation, line }) => (
        <p key={cause}>
          <span class={cause === "mismatch" ? "tag error" : "tag warning"}>
            {cause} × {count(elements)}
          </span>{" "}
          {explanation}{" "}
          {line && (
            <>
              See <LineLink line={line} />.
            </>
          )}
        </p>
      ))}
      <table class="data gpu-elements">
        <thead>
          <tr>
            <th>Index</th>
            <th>Simulator</th>
            <th>GPU</th>
            <th class="number">
              <abbr title="units in the last place">ulp</abbr>
            </th>
          </tr>
        </thead>
        {difference.first?.map((element) => (
          <ElementRows element={element} key={element.index} />
        ))}
      </table>
    </div>
  );
}

function RecordedCase({ recorded }: { recorded: NonNullable<Verification["case"]> }): JSX.Element {
  const files = { "kernel.ptx": recorded.ptx, "launch.json": recorded.launch, "expected.json": recorded.expected };
  return (
    <p class="row">
      <span class="muted">Save as a recorded case:</span>
      {Object.entries(files).map(([name, content]) => (
        <button type="button" class="link" key={name} onClick={() => download(name, content)}>
          {name}
        </button>
      ))}
    </p>
  );
}

function Comparison({ result }: { result: Verification & { launch: string } }): JSX.Element {
  const { title, tone } = VERDICTS[result.verdict];
  return (
    <>
      <p class={`message ${tone}`} role="status">
        <strong>{title}.</strong> {result.summary}
      </p>
      {result.launch !== launchText.value && <p class="muted">The launch has changed since.</p>}
      <Messages messages={result.diagnostics} />
      {result.differences?.map((difference) => (
        <BufferDifference difference={difference} key={difference.buffer} />
      ))}
      <Output open title="Printed only by the simulator" text={result.printed?.onlySimulator?.join("\n") ?? ""} />
      <Output open title="Printed only by the GPU" text={result.printed?.onlyGpu?.join("\n") ?? ""} />
      {result.kernels?.map((kernel, step) => (
        <KernelFigures kernel={kernel} key={step} />
      ))}
      <Output title="What the GPU printed" text={result.stdout} />
      {result.case && <RecordedCase recorded={result.case} />}
    </>
  );
}

export function Check({ gpu }: { gpu: NonNullable<Machine["gpu"]> }): JSX.Element {
  const { result } = job.state.value;
  return (
    <section aria-label="Check on GPU">
      <h3>
        {gpu.name}{" "}
        <span class="muted">
          {gpu.arch}, CUDA {gpu.driver}
        </span>
      </h3>
      <p class="muted">Runs the launch there and in the simulator, and compares every buffer.</p>
      <Action job={job} label="Check on GPU" onStart={check} />
      {result && <Comparison result={result} />}
    </section>
  );
}
