import { writeAtomically } from "../../platform/files.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { type Scrub, scrubberFor, scrubberForFile } from "../../safety/scrubber.ts";
import { refuseWrittenMask, unmask } from "../../safety/secrets/masked_edits.ts";
import { firstMask } from "../../safety/secrets/masks.ts";
import { isSecretFile } from "../../safety/secrets/secret_files.ts";
import { formatSize } from "../../util/text.ts";
import type { FileChange, PreparedCall, ToolOutput } from "../tool.ts";
import { encode, type Encoding, encodingOf } from "./encodings.ts";
import { binaryKind, statFile, tryFile } from "./file_info.ts";
import { withLf } from "./line_endings.ts";
import { MAX_WRITTEN_BYTES, type SeenFiles } from "./seen_files.ts";

const BOM = "\ufeff";

/** Returns a file's new text and a report for the model. `old` has no BOM, and is undefined for a new file. */
export type Rewrite = (old: string | undefined, scrub: Scrub) => { text: string; report: string };

export interface EditOptions {
  /** Text is matched loosely, and a placeholder for real code is refused. */
  tolerant: boolean;
  /** The session's scrubber. A preview has no `RunContext` to get it from. */
  scrub?: Scrub;
  /** Records the model's reads, so that a stale write can be refused. */
  seen?: SeenFiles;
  /** Replaces the masks of secrets that the user typed with their values. */
  fillIn?(text: string): string;
  /** Describes a problem with the file's new text, if there is one. */
  review?(file: WrittenFile, signal: AbortSignal): Promise<{ text: string; newError?: string } | undefined>;
}

export interface WrittenFile extends FileChange {
  /** Anything quoted from the two texts must pass through this. */
  scrub: Scrub;
}

/** Prepares a call that changes one text file. It reads the file at run time, so changes during approval survive. */
export function rewriteFile(
  path: string,
  shown: string,
  options: EditOptions,
  rewrite: Rewrite,
  onWritten?: () => void,
): PreparedCall {
  const plan = (scrub: Scrub): { before: string | undefined; after: string; report: string; encoding: Encoding } => {
    const { text: before, encoding = "utf-8" } = load(path, shown) ?? {};
    const marked = before?.startsWith(BOM) ?? false;
    const old = marked ? before?.slice(1) : before;
    const { text: masked, report } = rewrite(old, scrub);
    // The model sees nothing but masks in a secret file, so it may write that back with them.
    const restored = old && isSecretFile(path) && firstMask(masked) && unmask(masked, old, scrub, true) || masked;
    const text = options.fillIn?.(restored) ?? restored;
    refuseWrittenMask(shown, old ?? "", text, scrub);
    if (!text.isWellFormed()) throw new KolkError("The text contains an incomplete Unicode character. Send it again.");
    return { before, after: marked && !text.startsWith(BOM) ? BOM + text : text, report, encoding };
  };
  return {
    access: { kind: "write", path },
    async preview(): Promise<View> {
      const scrub = scrubberForFile(options.scrub ?? scrubberFor({}), path);
      const { before, after } = plan(scrub);
      return (await import("./masked_diff.ts")).maskedDiff(shown, before, after, scrub);
    },
    async run({ signal, scrub: general }): Promise<ToolOutput> {
      const scrub = scrubberForFile(general, path);
      const { before, after, report, encoding } = plan(scrub);
      if (after === before) {
        const endings = after.includes("\r\n")
          ? " It has CRLF line endings, which this tool keeps; convert them with a command."
          : "";
        return { text: `${shown} already has this content; nothing changed.${endings}` };
      }
      tryFile(`write ${shown}`, () => writeAtomically(path, encode(after, encoding)));
      onWritten?.();
      const flaw = await options.review?.({ path, before, after, scrub }, signal);
      const written = { path, before: before && asParsed(before), after: asParsed(after) };
      const facts = { createdFile: before === undefined, syntaxError: flaw?.newError !== undefined };
      return { text: flaw ? `${report}\n${flaw.text}` : report, changed: [path], facts, written };
    },
  };
}

function asParsed(text: string): string {
  return withLf(text.replace(/^\ufeff/, ""));
}

function load(path: string, shown: string): { text: string; encoding: Encoding } | undefined {
  const info = statFile(path, shown);
  if (!info) return undefined;
  const refuse = (why: string): never => {
    throw new KolkError(`${shown} was not changed: ${why}`);
  };
  if (info.size > MAX_WRITTEN_BYTES) refuse(`it is over ${formatSize(MAX_WRITTEN_BYTES)}. Change it with a command.`);
  // An atomic replace succeeds on a read-only file, so the mode is checked explicitly.
  if (info.mode !== null && !(info.mode & 0o222)) refuse("it is read-only. Ask the user before changing its mode.");
  const bytes = tryFile(`read ${shown}`, () => Deno.readFileSync(path));
  const encoding = encodingOf(bytes);
  const kind = encoding === "utf-8" && binaryKind(bytes);
  if (kind) refuse(`it is a binary file (${kind}), not UTF-8 text. Change it with a command.`);
  try {
    return { text: new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes), encoding };
  } catch {
    return refuse(
      "it is not UTF-8, and this tool would damage it. Change it with a command that keeps its bytes, such as sed.",
    );
  }
}
