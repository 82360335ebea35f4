import { writeAtomically } from "../../platform/files.ts";
import { KolkError } from "../../protocol/errors.ts";
import { formatSize } from "../../util/text.ts";
import type { View } from "../../protocol/views.ts";
import { type Scrub, scrubberFor, scrubberOfFile } from "../../safety/scrubber.ts";
import { unmask } from "../../safety/secrets/hidden_parts.ts";
import { refuseWrittenMask } from "../../safety/secrets/mask_guard.ts";
import { firstMask } from "../../safety/secrets/masks.ts";
import { isSecretFile } from "../../safety/secrets/secret_files.ts";
import type { PreparedCall, ToolOutput } from "../tool.ts";
import { LARGEST_WRITTEN } from "./fingerprints.ts";
import { attempt, binaryKind, statFile } from "./inspect.ts";
import type { SeenFiles } from "./seen_files.ts";

const BOM = "\ufeff";

/** A file's new text, and what to tell the model. It gets the old text, without its BOM, or undefined. */
export type Rewrite = (old: string | undefined, scrub: Scrub) => { text: string; report: string };

/** What may be done to help a write or an edit along. */
export interface EditAids {
  /** Text is matched loosely, and a placeholder for real code is refused. */
  tolerant: boolean;
  /** The session's scrubber, for a preview, which has no run to get it from. */
  scrub?: Scrub;
  /** Where the model's reads are noted, and a write is checked against them. */
  seen?: SeenFiles;
  /** Puts the secrets that the user typed in the place of their masks. */
  fillIn?(text: string): string;
  /** Gives a sentence about what is wrong with a file's new text, if anything is. */
  review?(file: Rewritten, signal: AbortSignal): Promise<{ text: string; newError?: string } | undefined>;
}

export interface Rewritten {
  path: string;
  before: string | undefined;
  after: string;
  /** For what is quoted from them. */
  scrub: Scrub;
}

/** The call that changes one text file. It reads the file when it runs, so a change made during an approval stays. */
export function rewriteFile(
  path: string,
  shown: string,
  aids: EditAids,
  rewrite: Rewrite,
  onWritten?: () => void,
): PreparedCall {
  const plan = (scrub: Scrub): { before: string | undefined; after: string; report: string } => {
    const before = load(path, shown);
    const marked = before?.startsWith(BOM) ?? false;
    const old = marked ? before?.slice(1) : before;
    const { text: masked, report } = rewrite(old, scrub);
    // The model sees nothing but masks in a secret file, so it may write that back with them.
    const restored = old && isSecretFile(path) && firstMask(masked) && unmask(masked, old, scrub, true) || masked;
    const text = aids.fillIn?.(restored) ?? restored;
    refuseWrittenMask(shown, old ?? "", text, scrub);
    if (!text.isWellFormed()) throw new KolkError("The text holds half of a Unicode character. Send it again, whole.");
    return { before, after: marked && !text.startsWith(BOM) ? BOM + text : text, report };
  };
  return {
    access: { kind: "write", path },
    async preview(): Promise<View> {
      const scrub = scrubberOfFile(aids.scrub ?? scrubberFor({}), path);
      const { before, after } = plan(scrub);
      return (await import("./masked_diff.ts")).maskedDiff(shown, before, after, scrub);
    },
    async run({ signal, scrub: general }): Promise<ToolOutput> {
      const scrub = scrubberOfFile(general, path);
      const { before, after, report } = plan(scrub);
      if (after === before) {
        const endings = after.includes("\r\n")
          ? " It has CRLF line endings, which this tool keeps; convert them with a command."
          : "";
        return { text: `${shown} already has this content; nothing changed.${endings}` };
      }
      attempt(`write ${shown}`, () => writeAtomically(path, after));
      onWritten?.();
      const flaw = await aids.review?.({ path, before, after, scrub }, signal);
      const facts = { createdFile: before === undefined, syntaxError: flaw?.newError !== undefined };
      return { text: flaw ? `${report}\n${flaw.text}` : report, changed: [path], facts };
    },
  };
}

function load(path: string, shown: string): string | undefined {
  const info = statFile(path, shown);
  if (!info) return undefined;
  const refuse = (why: string): never => {
    throw new KolkError(`${shown} was left as it is: ${why}`);
  };
  if (info.size > LARGEST_WRITTEN) refuse(`it is over ${formatSize(LARGEST_WRITTEN)}. Change it with a command.`);
  // Replacing a file needs no right to write it, so this is checked by hand.
  if (info.mode !== null && !(info.mode & 0o222)) refuse("it is read-only. Ask the user before changing its mode.");
  const bytes = attempt(`read ${shown}`, () => Deno.readFileSync(path));
  const kind = binaryKind(bytes);
  if (kind) refuse(`it is a binary file (${kind}), not UTF-8 text. Change it with a command.`);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return refuse(
      "it is not UTF-8, and this tool would damage it. Change it with a command that keeps its bytes, such as sed.",
    );
  }
}
