// Lays the open PTX out as "warpglass fmt" does, in one step that can be undone.

import { textRead } from "../../shell/document";
import { editor, replaceText } from "../../shell/editor";
import { callText, messageOf } from "../../shell/engine";
import { announce } from "../../shell/history";
import { notify } from "../../shell/notices";

export async function formatText(): Promise<void> {
  const { doc } = editor.state;
  try {
    await textRead();
    const formatted = await callText("assist.format");
    if (doc !== editor.state.doc) return;
    if (formatted === doc.toString()) return notify("The PTX is already formatted.");
    replaceText(formatted);
    announce("Formatted the PTX.");
  } catch (error) {
    notify(`Nothing to format: ${messageOf(error)}`);
  }
}
