// Build logs: the report on an open log, and a log joined to the open PTX.

import { Decoration, EditorView } from "@codemirror/view";
import { setFeatureDiagnostics } from "../../shell/diagnostics";
import { openText } from "../../shell/document";
import { addEditorExtension } from "../../shell/editor";
import { lineDecorations } from "../../shell/editorLines";
import { call, callText } from "../../shell/engine";
import { addTaker } from "../../shell/intake";
import { notify } from "../../shell/notices";
import { addPanel, addToSlot } from "../../shell/registry";
import { goTo } from "../../shell/route";
import { summary } from "../../shell/summary";
import { BuildPanel } from "./BuildPanel";
import { LogView } from "./LogView";
import { attachLog, reading } from "./state";
import "./log.css";
import "./table.css";

addToSlot("log", 10, LogView);
addPanel({
  id: "build",
  title: "Build",
  order: 70,
  View: BuildPanel,
  badge: () => reading.value.log?.summary.errors || undefined,
});

// A log joins the open PTX only if it is about it. Any other replaces it, as every paste does.
addTaker(async ({ data, name, kind }) => {
  if (kind !== "log" || summary.peek()?.kind !== "ptx" || !(await call<boolean>("log.related", {}, data))) return false;
  attachLog(await callText("log.decode", {}, data));
  goTo("");
  notify("This log is about the open PTX, and has joined it.", {
    label: "Open it on its own",
    run: () => void openText(data, { title: name }),
  });
  return true;
});

reading.subscribe(({ joined }) =>
  setFeatureDiagnostics(
    "log",
    (joined?.messages ?? []).map(({ line, severity, text }) => ({
      severity: severity === "fatal" ? "error" : severity,
      line,
      column: 1,
      endLine: line,
      endColumn: 1,
      message: text,
    })),
  ),
);

addEditorExtension([
  // A log's figures stand at the ends of its long lines.
  EditorView.contentAttributes.of(() => (summary.peek()?.kind === "log" ? { class: "cm-lineWrapping" } : null)),
  lineDecorations(() => {
    const { log, joined } = reading.value;
    if (joined) return joined.figures.map(({ line, text }) => [line, Decoration.line({ attributes: { "data-build": text } })]);
    return (log?.messages ?? []).map(({ line, severity }) => [line, Decoration.line({ class: `log-line-${severity}` })]);
  }),
]);
