import { addPanel } from "../../shell/registry";
import { LaunchPanel } from "./LaunchPanel";
import "./launch.css";

addPanel({ id: "launch", title: "Launch", order: 20, View: LaunchPanel });
