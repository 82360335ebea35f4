import type { Excerpt, Region } from "../../context/locate/types.ts";
import { usageError } from "../../protocol/errors.ts";
import { byteLength, formatSize, oneLine } from "../../util/text.ts";
import { type Answer, type CommandContext, type SlashCommand, text } from "./command.ts";

/** What a guided model is shown while its server's reading speed is unknown. */
const BUDGET = 12_000;
const MIN_LISTED = 10;
const MAX_LISTED = 20;

export const locateCommand: SlashCommand<"context"> = {
  name: "locate",
  usage: "<text>",
  summary: "Show which code matches a request, and why, without calling a model",
  run: locate,
};

async function locate(
  args: string,
  { signal, services: { context: provider } }: CommandContext<"context">,
): Promise<Answer> {
  const request = args.trim();
  if (!request) throw usageError("/locate needs text to look for, as in '/locate where is the tax added?'.");
  const locator = provider.codeLocator();
  const ranking = await locator.rank({ text: request, signal });
  const { regions, worthShowing, isStrong } = ranking;
  if (!regions.length) return text("No code matches. Try a name, a path or an error message from the project.");
  const { renderExcerpt } = await import("../../context/locate/excerpts.ts");
  const excerpts = await locator.excerpts(ranking, BUDGET);
  const project = locator.projectOf(ranking);
  const bytes = byteLength(excerpts.map((one) => renderExcerpt(one, project.text(one.path) ?? "")).join(""));
  return text([
    ...regions.slice(0, Math.min(Math.max(worthShowing, MIN_LISTED), MAX_LISTED)).map(describePlace),
    "",
    excerpts.length ? `A guided model would be shown ${formatSize(bytes)}:` : "A guided model would be shown nothing.",
    ...excerpts.map(describeExcerpt),
    ...isStrong ? [] : ["The match is weak, so a model with tools would get no code with this prompt."],
  ].join("\n"));
}

function describePlace({ path, lines, definition, score, reasons }: Region, index: number): string {
  const title = [`${path}:${lines.join("-")}`, definition?.qualifiedName, `(${score.toFixed(2)})`].filter(Boolean);
  return `${String(index + 1).padStart(2)}. ${oneLine(title.join(" "), 300)}\n    ${oneLine(reasons.join("; "), 300)}`;
}

function describeExcerpt({ path, ranges }: Excerpt): string {
  const lines = ranges?.map(([first, last]) => first === last ? first : `${first}-${last}`).join(", ");
  return `  ${oneLine(path, 300)}: ${lines ? `lines ${lines}` : "the whole file"}`;
}
