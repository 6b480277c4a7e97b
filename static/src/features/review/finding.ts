// A finding's words and moments.

import type { Finding, Moment as Side } from "go/finding";
import { goToMoment, moment } from "../debugger/run";

export function sidesOf(finding: Finding): Side[] {
  return finding.other ? [finding, finding.other] : [finding];
}

export function sentence({ message }: Finding): string {
  return `${message.replace(/^(in|thread|the|an?|every|all) /, (word) => word.charAt(0).toUpperCase() + word.slice(1))}.`;
}

export function isAt({ step, blockIndex, warp, lane }: Side): boolean {
  const now = moment.value;
  return now?.step === step && now.block === blockIndex && now.warp === warp && now.lane === lane;
}

export function goTo({ step, blockIndex, warp, lane }: Side): void {
  goToMoment({ step, block: blockIndex, warp, lane });
}
