import "./style/base.css";
import "./style/widgets.css";
import "./style/shell.css";
import "./style/code.css";
import "./shell/editorSelection";
import "./shell/intake";
import "./features";
import { render } from "preact";
import firstExample from "./first-example.ptx";
import { App } from "./shell/App";
import { openText } from "./shell/document";
import { warmUpSimulator } from "./shell/engine";

render(<App />, document.body);
void openText(firstExample, { title: "Example. Paste your own anywhere.", stay: true }).then(() => setTimeout(warmUpSimulator, 300));
