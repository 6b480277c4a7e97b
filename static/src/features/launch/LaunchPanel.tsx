import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { call, callText, messageOf } from "../../shell/engine";
import { announce } from "../../shell/history";
import { notify } from "../../shell/notices";
import { openings, summary } from "../../shell/summary";
import { Link } from "../../ui/buttons";
import { download } from "../../ui/download";
import { FileButton } from "../../ui/FileButton";
import { useCall } from "../../ui/useCall";
import { LaunchFile } from "./LaunchFile";
import { describe, LaunchForm, rowOf } from "./LaunchForm";
import {
  ensureLaunch,
  inference,
  keepLaunch,
  kernels,
  kernelsIn,
  keyOf,
  launchKernel,
  launchKey,
  launchNotes,
  launchText,
  ownLaunch,
  ownLaunches,
  selectKernel,
  settle,
} from "./launch";
import { SettingsForm } from "./SettingsForm";
import { runSettings } from "./settings";

/** A launch is kept in the browser's storage and in links, and shown as text. */
const MAX_FILE_MIB = 8;

const showsFile = signal(false);

/** Replaces the kernel's launch, and offers the user's own back. */
function replace(text: string | undefined, done: string): void {
  const before = ownLaunch.peek();
  keepLaunch(text);
  if (before !== undefined) announce(done);
}

async function open([file]: File[]): Promise<void> {
  if (!file) return;
  try {
    if (file.size > MAX_FILE_MIB * 2 ** 20)
      throw new Error(`the page takes launch files of up to ${MAX_FILE_MIB} MiB; "warpglass run" takes larger ones`);
    const text = await callText("launch.decode", {}, new Uint8Array(await file.arrayBuffer()));
    selectKernel((await call("launch.symbols", kernelsIn(text))) ?? []);
    replace(text, `Opened ${file.name} in place of your launch.`);
  } catch (error) {
    notify(`${file.name}: ${messageOf(error)}`);
  }
}

function Actions(): JSX.Element {
  return (
    <div class="row launch-actions">
      <fieldset class="launch-views" aria-label="View">
        {["Form", "File"].map((view) => (
          <button
            type="button"
            key={view}
            aria-pressed={showsFile.value === (view === "File")}
            onClick={() => (showsFile.value = view === "File")}
          >
            {view}
          </button>
        ))}
      </fieldset>
      <button
        type="button"
        class="quiet"
        aria-label="Reset to inferred"
        title="Go back to the inferred launch"
        disabled={ownLaunch.value === undefined}
        onClick={() => replace(undefined, "The launch is the inferred one again.")}
      >
        Reset
      </button>
      <FileButton class="quiet" onFiles={open}>
        Open…
      </FileButton>
      <button
        type="button"
        class="quiet"
        disabled={!launchText.value}
        onClick={async () => download("launch.json", await ensureLaunch(), "application/json")}
      >
        Download
      </button>
    </div>
  );
}

/** Offers the launch of a kernel that was renamed or deleted. */
function LeftBehind({ name }: { name: string }): JSX.Element | null {
  const present = new Set(kernels.value.map(keyOf));
  const [key, text] = Object.entries(ownLaunches.value).findLast(([other]) => !present.has(other)) ?? [];
  if (!key || text === undefined || ownLaunch.value !== undefined) return null;
  const old = key.slice(key.indexOf(":") + 1);
  const adopt = (): void => {
    keepLaunch(text.replaceAll(JSON.stringify(old), () => JSON.stringify(name)));
    keepLaunch(undefined, key);
  };
  return (
    <p class="message">
      You have a launch for <code>{old}</code>, which is no longer in the code. <Link onClick={adopt}>Use it here</Link>
    </p>
  );
}

function Editor({ module }: { module: number }): JSX.Element {
  const exists = ownLaunch.value !== undefined || launchText.value !== "";
  const request = exists ? { module, memory: runSettings.value.memory } : undefined;
  const { value: form, error } = useCall("launch.form", request, [summary.value], launchText.value);
  const failure = error ?? (exists ? undefined : inference.value?.error);
  if (failure) return <p class="message error">No launch: {failure}</p>;
  if (!form) return <p class="muted">Inferring a launch…</p>;
  const { sections, error: mistake } = form;
  return (
    <>
      <p class="launch-summary">
        <span class="tag">{ownLaunch.value === undefined ? "inferred" : "edited"}</span>{" "}
        {form.summary || "This launch cannot run as it is."}
      </p>
      {launchNotes.value.map((note) => (
        <p class="message" key={note}>
          {note}
        </p>
      ))}
      {showsFile.value ? (
        <LaunchFile mistake={mistake} />
      ) : (
        <>
          {mistake && !rowOf(sections, mistake) && (
            <p class="message error" role="alert">
              {describe(mistake)}{" "}
              {mistake.line > 0 && <Link onClick={() => (showsFile.value = true)}>See line {mistake.line} of the file</Link>}
            </p>
          )}
          <LaunchForm sections={sections} mistake={mistake} onShowFile={() => (showsFile.value = true)} />
        </>
      )}
    </>
  );
}

export function LaunchPanel(): JSX.Element {
  const [kernel, key, inferred] = [launchKernel.value, launchKey.value, ownLaunch.value === undefined];
  useEffect(() => {
    if (inferred) void settle();
  }, [key, inferred]);
  if (!kernel) return <p class="empty">Only a kernel (.entry) can be launched, and this module has none.</p>;
  return (
    <div class="launch">
      <Actions />
      <LeftBehind name={kernel.name} />
      <Editor key={`${openings.value} ${key}`} module={kernel.module} />
      <SettingsForm key={openings.value} />
    </div>
  );
}
