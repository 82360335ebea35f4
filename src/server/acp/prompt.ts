import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { basename, isWithin, realPath, relative } from "../../platform/paths.ts";
import type { PromptAttachment } from "../../protocol/commands.ts";
import { usageError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { byteLength } from "../../util/text.ts";

interface PromptPiece {
  text: string;
  attachment?: PromptAttachment;
}

interface ResourceLocation {
  name: string;
  lines: string;
  /** Set for a path below the working directory, which a mention can refer to. */
  real?: string;
}

/** A saved project file becomes a mention, so that rules, masking and size limits apply to it as usual. */
export function readPrompt(
  blocks: readonly ContentBlock[],
  cwd: string,
): { prompt: string; enclosed?: PromptAttachment[] } {
  const pieces = blocks.map((block) => pieceOf(block, realPath(cwd)));
  const prompt = pieces.reduce(
    (before, { text: words }) => /\S$/.test(before) && /^\S/.test(words) ? `${before} ${words}` : before + words,
    "",
  );
  if (!prompt.trim()) throw usageError("The prompt is empty. Describe what kolk should do.");
  const enclosed = pieces.flatMap(({ attachment: enclosure }) => enclosure ?? []);
  return { prompt, ...enclosed.length && { enclosed } };
}

function pieceOf(block: ContentBlock, cwd: string): PromptPiece {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "image":
      return imagePiece(block.uri, block.data);
    case "audio":
      throw usageError("Audio is not supported. Send the prompt as text.");
    case "resource_link":
      return { text: mentionOf(locate(block.uri, cwd)) };
    case "resource": {
      const { resource } = block;
      const location = locate(resource.uri, cwd);
      if ("blob" in resource) {
        if (resource.mimeType?.startsWith("image/")) return imagePiece(resource.uri, resource.blob);
        throw usageError(`${location.name} is neither text nor an image. Send its path instead.`);
      }
      if (location.real && !location.lines && isSaved(location.real, resource.text)) {
        return { text: mentionOf(location) };
      }
      const source = location.name + location.lines;
      return { text: source, attachment: { source, text: resource.text } };
    }
  }
}

function imagePiece(uri: string | null | undefined, image: string): PromptPiece {
  const source = basename(pathOf(uri ?? "") ?? "") || "the pasted image";
  return { text: `[${source}]`, attachment: { source, image } };
}

function mentionOf({ name, lines, real }: ResourceLocation): string {
  return (real ? `@${name.replaceAll(" ", "\\ ")}` : name) + lines;
}

function locate(uri: string, cwd: string): ResourceLocation {
  const path = pathOf(uri);
  if (!path) return { name: uri, lines: "" };
  const [, first, last = first] = /#L(\d+)(?:[:-]L?(\d+))?$/.exec(uri) ?? [];
  const lines = first ? `:${first}-${last}` : "";
  const real = realPath(path);
  return isWithin(cwd, real) ? { name: relative(cwd, real) || "./", lines, real } : { name: path, lines };
}

function pathOf(uri: string): string | undefined {
  return tryOrUndefined(() => fileURLToPath(uri));
}

/** An editor's buffer has no BOM, and may have other line endings than its file. */
function isSaved(path: string, text: string): boolean {
  const bare = (text: string): string => text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  const info = tryOrUndefined(() => Deno.statSync(path));
  if (!info?.isFile || info.size > 2 * byteLength(text) + 3) return false;
  return tryOrUndefined(() => bare(Deno.readTextFileSync(path))) === bare(text);
}
