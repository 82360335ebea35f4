import { KolkError, messageOf, usageError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import { type Answer, type CommandContext, text } from "../command.ts";
import { type Find, findAll, KINDS } from "./finds.ts";

const HOW = "/import all, a kind (hooks, servers, skills, rules), or numbers, as in /import 1 3-5";
const OTHER_NAMES = new Map<string, Find["kind"]>([["mcp", "server"], ["permission", "rule"]]);

/** To name what is to be copied is the confirmation, so it works the same in a script. */
export async function runImport(args: string, context: CommandContext): Promise<Answer> {
  const { finds, problems } = await findAll(context);
  if (!args || !finds.length) return text(context.scrub(overview(finds, problems)));
  const chosen = new Set(args.toLowerCase().split(/[\s,]+/).filter(Boolean).flatMap((word) => pick(word, finds)));
  context.refuseIfRelayed();
  const lines: string[] = [];
  try {
    for (const find of finds.filter((find) => chosen.has(find))) {
      const obstacle = find.obstacle();
      if (!obstacle) await find.copy();
      lines.push(`${obstacle ? "Left" : "Copied"} the ${describe(find, obstacle)}`);
    }
  } catch (error) {
    throw new KolkError([...lines, messageOf(error)].join("\n"));
  } finally {
    await context.rereadSettings();
    await context.extensions.refresh();
  }
  const done = lines.join("\n") || "There is nothing of that kind. /import shows what there is.";
  return text(context.scrub([done, ...problems].join("\n")));
}

function overview(finds: readonly Find[], problems: readonly string[]): string {
  const sections = [...Map.groupBy(finds, ({ source }) => source)].map(([source, some]) => {
    const lines = some.map((find) =>
      `${String(finds.indexOf(find) + 1).padStart(3)}. ${describe(find, find.obstacle())}`
    );
    return [source, ...lines].join("\n");
  });
  const next = finds.some((find) => !find.obstacle())
    ? `Nothing has been copied yet. Confirm with ${HOW}.`
    : "There is nothing to import from Claude Code or Julia Code.";
  return [...sections, problems.join("\n"), next].filter(Boolean).join("\n\n");
}

function describe({ kind, text }: Find, obstacle: string | undefined): string {
  return `${kind} ${text}${obstacle ? ` (${obstacle})` : ""}`;
}

function pick(word: string, finds: readonly Find[]): readonly Find[] {
  if (word === "all") return finds;
  const singular = word.replace(/s$/, "");
  const kind = OTHER_NAMES.get(singular) ?? KINDS.find((kind) => kind === singular);
  if (kind) return finds.filter((find) => find.kind === kind);
  const [first = 0, last = first] = /^\d+(?:-\d+)?$/.test(word) ? word.split("-").map(Number) : [];
  if (first && first <= last && last <= finds.length) return finds.slice(first - 1, last);
  throw usageError(`/import has no "${oneLine(word, 40)}", so nothing was copied. Use ${HOW}.`);
}
