// A finding's words and moments.

import { goToMoment, moment } from "../debugger/run";
import type { Finding, Side } from "./types";

export function sidesOf(finding: Finding): Side[] {
  return finding.other ? [finding, finding.other] : [finding];
}

export function sentence({ message }: Finding): string {
  return `${message.replace(/^(thread|the|an?|every|all) /, (word) => word.charAt(0).toUpperCase() + word.slice(1))}.`;
}

export function isAt({ step, blockIndex, warp, lane }: Side): boolean {
  const now = moment.value;
  return now?.step === step && now.block === blockIndex && now.warp === warp && now.lane === lane;
}

export function goTo({ step, blockIndex, warp, lane }: Side): void {
  goToMoment({ step, block: blockIndex, warp, lane });
}
