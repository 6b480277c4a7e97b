// What a whole run did wrong, and what it cost: the Findings and Profile panels.

import { addPanel, addToSlot } from "../../shell/registry";
import { FindingsPanel, FindingsStatus, NonFiniteStatus } from "./FindingsPanel";
import { ProfilePanel } from "./ProfilePanel";
import { findings } from "./review";
import "./marks";
import "./review.css";

addPanel({ id: "findings", title: "Findings", order: 50, View: FindingsPanel, badge: () => findings.value.length });
addPanel({ id: "profile", title: "Profile", order: 60, View: ProfilePanel });
addToSlot("runStatus", 10, FindingsStatus);
addToSlot("runStatus", 11, NonFiniteStatus);
