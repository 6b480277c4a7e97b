import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../ui/words";
import { Field } from "./Field";
import { allows, runSettings, type Setting, settings } from "./settings";

function SettingRow({ setting }: { setting: Setting }): JSX.Element {
  const { name, label, unit, scale, usual, most } = setting;
  const [mistake, setMistake] = useState<string>();
  const value = runSettings.value[name];
  function type(text: string): void {
    const typed = /^\s*\d*\s*$/.test(text) ? Number(text) * scale : Number.NaN;
    setMistake(allows(setting, typed) ? undefined : text);
    if (allows(setting, typed)) runSettings.value = { ...runSettings.value, [name]: typed };
  }
  return (
    <div class="launch-row">
      <div class="launch-name">
        <b>{label}</b> <span class="muted">{unit}</span>
      </div>
      <div class="launch-inputs">
        <Field
          name={label}
          text={mistake ?? (value ? String(value / scale) : "")}
          placeholder={String(usual)}
          invalid={mistake !== undefined}
          onText={type}
        />
      </div>
      {mistake !== undefined && (
        <p class="message error" role="alert">
          {label}: expected a whole number up to {count(most)}. Runs use {count(value / scale || usual)} meanwhile.
        </p>
      )}
    </div>
  );
}

export function SettingsForm(): JSX.Element {
  const changed = settings.filter(({ name }) => runSettings.value[name]).length;
  return (
    <details class="launch-settings">
      <summary>Seed and limits {changed > 0 && <span class="tag">{changed} changed</span>}</summary>
      {settings.map((setting) => (
        <SettingRow key={setting.name} setting={setting} />
      ))}
    </details>
  );
}
