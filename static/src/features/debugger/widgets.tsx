// What the Warp and Memory panels share.

import type { ComponentChildren, JSX } from "preact";
import { preference } from "../../shell/preference";

export const hex = preference("hex", false);

type InvitationProps = { action: string; onAccept(): unknown; children: ComponentChildren };

export function Invitation({ action, onAccept, children }: InvitationProps): JSX.Element {
  return (
    <div class="empty">
      <p>{children}</p>
      <button type="button" onClick={onAccept}>
        {action}
      </button>
    </div>
  );
}

interface NumberProps {
  label: string;
  value: number;
  min?: number;
  max: number;
  onChoose(value: number): void;
}

export function NumberField({ label, value, min = 0, max, onChoose }: NumberProps): JSX.Element {
  return (
    <label class="debugger-number">
      {label}
      <input
        type="number"
        min={min}
        max={max}
        value={value}
        onChange={({ currentTarget }) => {
          currentTarget.valueAsNumber = Math.max(min, Math.min(Math.trunc(currentTarget.valueAsNumber) || 0, max));
          onChoose(currentTarget.valueAsNumber);
        }}
      />
    </label>
  );
}
