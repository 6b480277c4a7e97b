// Build logs: the report on an open log, and a log joined to the open PTX.

import { call, callText } from "../../shell/engine";
import { addTaker } from "../../shell/intake";
import { notify } from "../../shell/notices";
import { addPanel, addToSlot } from "../../shell/registry";
import { goTo } from "../../shell/route";
import { summary } from "../../shell/summary";
import { BuildPanel } from "./BuildPanel";
import { Legend } from "./editorMarks";
import { LogView } from "./LogView";
import { attachLog, reading } from "./state";
import "./log.css";
import "./table.css";

addToSlot("log", 10, LogView);
addToSlot("belowCode", 10, Legend);
addPanel({
  id: "build",
  title: "Build",
  order: 70,
  View: BuildPanel,
  badge: () => reading.value.log?.summary.errors || undefined,
});

// A log joins the open PTX only if it is about it. Any other replaces it, as every paste does.
addTaker(50, async ({ data, kind, place }) => {
  if (kind !== "log" || place === "editor" || summary.peek()?.kind !== "ptx") return false;
  if (!(await call("log.related", {}, data))) return false;
  attachLog(await callText("log.decode", {}, data));
  goTo("");
  notify("This log is about the open PTX, so it has joined it. See the Build panel.");
  return true;
});
