import "./style/base.css";
import "./style/widgets.css";
import "./style/shell.css";
import "./style/code.css";
import "./shell/editorSelection";
import "./shell/intake";
import "./shell/steps";
import "./features";
import { render } from "preact";
import { openStartingText } from "./features/workspace";
import { App } from "./shell/App";
import { warmUpSimulator } from "./shell/engine";
import { rehearse } from "./shell/rehearsal";

/** Lets the first graph be drawn before anything that can wait competes with it. */
const SETTLE_MS = 300;

render(<App />, document.body);
void openStartingText().then(() =>
  setTimeout(() => {
    warmUpSimulator();
    rehearse().catch(() => {});
    // Service workers exist only on https and localhost; without one the page works, but not offline.
    navigator.serviceWorker?.register("offline.js").catch(() => {});
  }, SETTLE_MS),
);
