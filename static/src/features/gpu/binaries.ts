// Opens the PTX inside a dropped library, executable or fatbin.

import { openText } from "../../shell/document";
import { addFileTaker } from "../../shell/intake";
import { notice, notify } from "../../shell/notices";
import { ask, openSession, served, surveyMachine } from "./server";

const LONGEST_MAGIC = 16;
/** The server's limit, checked here too because a browser reports no answer to an upload that is cut short. */
const LARGEST = 2 ** 30;

async function isBinary(file: File): Promise<boolean> {
  const start = String.fromCharCode(...new Uint8Array(await file.slice(0, LONGEST_MAGIC).arrayBuffer()));
  const session = await openSession().catch(() => undefined);
  return session?.binaries?.some((magic) => magic && start.startsWith(atob(magic))) ?? false;
}

// A binary that is not taken here is opened as usual, and the engine says how to get at its PTX.
addFileTaker(async (file) => {
  if (!served || !(await isBinary(file)) || !(await surveyMachine()).machine?.extractor) return false;
  if (file.size > LARGEST) throw new Error("it is larger than the limit of 1 GB; run cuobjdump -ptx on it yourself");
  notify(`Taking the PTX out of ${file.name}…`);
  const { text } = await ask("extract", file);
  notice.value = undefined;
  await openText(text, { title: file.name });
  return true;
});
