// CUDA source: linked with its PTX, or explained alone.

import type { JSX } from "preact";
import { messageOf } from "../../shell/engine";
import { notify } from "../../shell/notices";
import { addToSlot } from "../../shell/registry";
import { summary } from "../../shell/summary";
import { FileButton } from "../../ui/FileButton";
import { LineLink } from "../../ui/LineLink";
import { useCall } from "../../ui/useCall";
import { SourcePane } from "./SourcePane";
import { attach, attachedSource, baseName, sourceFiles } from "./source";
import "./source.css";

function Constructs(): JSX.Element | null {
  const constructs = useCall("source.constructs", {}, [summary.value]).value;
  return constructs?.length ? (
    <div class="prose source-constructs">
      <h2>What shapes its PTX</h2>
      <p class="muted">Rest the pointer on these words in the code to see the same.</p>
      <dl>
        {constructs.map(({ word, text, line, count }) => (
          <div key={word}>
            <dt>
              <LineLink line={line}>
                <code>{word}</code>
              </LineLink>{" "}
              {count > 1 && <span class="muted">×{count}</span>}
            </dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
    </div>
  ) : null;
}

async function attachFile([file]: File[]): Promise<void> {
  try {
    if (file) await attach({ data: new Uint8Array(await file.arrayBuffer()), name: file.name });
  } catch (error) {
    notify(messageOf(error));
  }
}

function Invitation(): JSX.Element | null {
  const [first] = sourceFiles.value ?? [];
  return first === undefined || attachedSource.value ? null : (
    <p class="source-invitation">
      This PTX has line information. Click here and paste, drop or{" "}
      <FileButton class="link" onFiles={attachFile}>
        choose its source
      </FileButton>{" "}
      ({baseName(first)}) to link the two.
    </p>
  );
}

addToSlot("belowCode", 10, SourcePane);
addToSlot("belowCode", 11, Invitation);
addToSlot("cuda", 20, Constructs);
