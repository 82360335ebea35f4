import { savedAs } from "../../context/memory/memory_bank.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import { type Memory, USER_CATEGORY } from "../../store/memories.ts";
import { oneLine, plural } from "../../util/text.ts";
import { localTime } from "../../util/time.ts";
import { type Answer, type CommandContext, firstWord, type SlashCommand, text } from "./command.ts";

type Uses = "context" | "settings" | "store";
type Context = CommandContext<Uses>;

const USAGE = "[list | search <words> | save <fact> | delete <id> | backfill]";

export const memoryCommand: SlashCommand<Uses> = {
  name: "memory",
  usage: "[search | save | delete | backfill]",
  summary: "Show and change what the model remembers across sessions",
  async run(args, context): Promise<Answer> {
    const { signal, refuseIfRelayed, services: { context: { memories }, store } } = context;
    const [action, rest] = firstWord(args);
    if (!action || action === "list") {
      const isWanted = ({ category }: Memory): boolean => !rest || category === rest.toLowerCase();
      const unassigned = store.memories.unassigned().filter(isWanted)
        .map((memory) => ({ ...memory, category: `${memory.category} (no project, unused)` }));
      const listed = [...memories.list().filter(isWanted), ...unassigned];
      return tableOf(
        listed,
        `There are no memories${
          rest && " of that category"
        }. The model saves them as it works, or use /memory save <fact>.`,
      );
    }
    if (action === "search" && rest) return tableOf(await memories.search(rest, signal), "No memory matches that.");
    if (action === "backfill" && !rest) return await backfill(context);
    if (action === "save" && rest) {
      refuseIfRelayed();
      return text(savedAs(await memories.save({ content: rest, category: USER_CATEGORY }, signal)));
    }
    if (action === "delete" && /^#?\d+(?:[\s,]+#?\d+)*$/.test(rest)) {
      const ids = [...new Set(rest.match(/\d+/g)?.map(Number))];
      const removed = store.db.transaction(() => ids.map((id) => memories.remove(id)));
      return text(removed.map(({ id, content }) => `Deleted memory ${id}: ${content}`).join("\n"));
    }
    throw usageError(`Invalid arguments "${oneLine(args, 40)}". Use /memory ${USAGE}.`);
  },
};

async function backfill({ signal, progress, services: { settings, context: provider } }: Context): Promise<Answer> {
  const { made, refusal } = await provider.memories.backfill(
    signal,
    (done, all) => progress(`embedding ${done} of ${all} memories`),
  );
  if (refusal) throw new KolkError(`Created ${plural(made, "embedding")}, but not every memory has one. ${refusal}`);
  const unused = settings.memory?.semantic?.enabled
    ? ""
    : " To search by meaning, set memory.semantic.enabled to true.";
  return text(`${made ? `Created ${plural(made, "embedding")}.` : "Every memory has an embedding."}${unused}`);
}

function tableOf(memories: Memory[], whenEmpty: string): Answer {
  const rows = memories.map((
    { id, category, importance, created_at, content },
  ) => [String(id), category, String(importance), localTime(created_at).slice(0, 10), content]);
  return rows.length
    ? { kind: "table", columns: ["id", "category", "importance", "saved", "memory"], rows }
    : text(whenEmpty);
}
