import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { call, messageOf } from "../../shell/engine";
import { notify } from "../../shell/notices";
import { download } from "../../ui/download";
import { Popover } from "../../ui/Popover";
import { plural } from "../../ui/words";
import { CompareButton, ComparisonCard } from "./Compare";
import { ModuleFigures } from "./FunctionDetails";
import { FunctionTable } from "./FunctionTable";
import { inspected } from "./focus";
import { Inspector } from "./Inspector";
import { KernelLimits } from "./KernelLimits";
import { Messages, Some } from "./Messages";
import { QuotedLog } from "./QuotedLog";
import type { Log } from "./rows";
import { SpillChart } from "./SpillChart";
import { reading } from "./state";
import { Verdict } from "./Verdict";

const formats = [
  { format: "csv", extension: "csv", title: "CSV: every row, for a spreadsheet" },
  { format: "markdown", extension: "md", title: "Markdown: a summary, for a pull request" },
  { format: "json", extension: "json", title: "JSON: everything" },
];

async function exportAs(log: Log, { format, extension }: (typeof formats)[number]): Promise<void> {
  const { before, after = log } = (format !== "csv" && reading.peek().compared) || {};
  download(`build.${extension}`, await call("log.export", { format, block: log.block, baseline: before?.text }, after.text));
}

function Toolbar({ log }: { log: Log }): JSX.Element {
  const { kernels, functions, archs, errors, warnings } = log.summary;
  const counts: [number, string][] = [
    [kernels, "kernel"],
    [functions, "function record"],
    [errors, "error"],
    [warnings, "warning"],
  ];
  return (
    <div class="toolbar">
      <span class="toolbar-fill log-counts">
        {[...counts.flatMap(([n, noun]) => (n ? plural(n, noun) : [])), archs.join(", ")].filter(Boolean).join(" · ")}
      </span>
      <CompareButton />
      <Popover label="Export">
        {(close) => (
          <div class="log-menu">
            {formats.map((choice) => (
              <button
                key={choice.format}
                type="button"
                class="quiet"
                onClick={() => {
                  close();
                  exportAs(log, choice).catch((error) => notify(messageOf(error)));
                }}
              >
                {choice.title}
              </button>
            ))}
          </div>
        )}
      </Popover>
    </div>
  );
}

function Report({ log }: { log: Log }): JSX.Element {
  const { compared } = reading.value;
  return (
    <div class="log-report">
      <Verdict log={log} />
      <Messages log={log} />
      {compared && <ComparisonCard {...compared} />}
      {log.summary.findings.length > 0 && (
        <ul class="log-findings" aria-label="In short">
          {log.summary.findings.map((finding) => (
            <li key={finding}>{finding}</li>
          ))}
        </ul>
      )}
      {log.rows.length > 0 && (
        <>
          <div class="log-pair">
            <SpillChart log={log} />
            {log.summary.kernels > 0 && <KernelLimits log={log} />}
          </div>
          <FunctionTable log={log} />
        </>
      )}
      {log.modules.length > 0 && (
        <details class="log-modules">
          <summary>Figures of whole modules</summary>
          <Some items={log.modules} first={20}>
            {(shown) => shown.map((module, i) => <ModuleFigures key={i} log={log} module={module} />)}
          </Some>
        </details>
      )}
    </div>
  );
}

export function LogView(): JSX.Element {
  const { log } = reading.value;
  const row = inspected.value;
  const report = useMemo(() => log && <Report log={log} />, [log]);
  if (!log) return <p class="empty">Reading the log…</p>;
  return (
    <div class="log">
      <Toolbar log={log} />
      {report}
      {row && log.rows.includes(row) && <Inspector log={log} row={row} />}
      <QuotedLog />
    </div>
  );
}
