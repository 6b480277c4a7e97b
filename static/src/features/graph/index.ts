import { addToSlot } from "../../shell/registry";
import { GraphPane } from "./GraphPane";

addToSlot("graph", 10, GraphPane);
