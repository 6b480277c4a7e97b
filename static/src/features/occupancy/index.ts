import { addPage } from "../../shell/registry";
import { Calculator } from "./Calculator";

addPage({ id: "occupancy", title: "Occupancy", order: 40, View: Calculator });
