import { timeOfDay } from "../../util/time.ts";
import { messageOf } from "../../protocol/errors.ts";
import { listed, oneLine } from "../../util/text.ts";
import { type Answer, type CommandContext, text } from "../command.ts";
import { type Standing, standings } from "./standing.ts";

/** A list that the start of the session has just fetched is not asked for again. */
const FRESH_MS = 60_000;

export async function listPlans(filter: string, context: CommandContext): Promise<Answer> {
  const { store, clock } = context;
  const rows = (await refreshed(context)).map(({ account: { name, catalog }, isSignedIn, plan, words }) => {
    const cooldown = store.cooldowns.all().findLast(({ server }) => server === name);
    const models = isSignedIn ? catalog.rows.filter(({ gone }) => !gone).map((model) => model.name) : [];
    const limit = cooldown ? `, at a limit until ${timeOfDay(cooldown.until, clock.now())}` : "";
    return [name, plan, words + limit, listed(models, 5)];
  });
  return tableOf(["vendor", "plan", "state", "models"], rows, filter);
}

export async function listModels(filter: string, context: CommandContext): Promise<Answer> {
  const rows = (await refreshed(context)).flatMap(({ account, isSignedIn }) =>
    (isSignedIn || account.setup.hasOwnProvider ? account.catalog.rows : []).map(({ name, status, levels }) => [
      `${account.name}:${name}`,
      status,
      levels.join(" "),
    ])
  );
  if (!rows.length) return text("No plan has listed its models. /plans shows how each stands, and /plogin signs in.");
  return tableOf(["model", "state", "efforts"], rows, filter);
}

async function refreshed(context: CommandContext): Promise<Standing[]> {
  const { signal, emit, interactive } = context;
  const all = await standings(context);
  const stale = all.filter(({ isSignedIn, account }) =>
    isSignedIn && (!interactive || account.catalog.ageMs > FRESH_MS)
  );
  await Promise.all(stale.map(({ account }) =>
    account.refresh(signal).catch((error) => {
      signal.throwIfAborted();
      emit("warning", { message: `The list of ${account.name} may be out of date. ${messageOf(error)}` });
    })
  ));
  return all;
}

function tableOf(columns: string[], all: string[][], filter: string): Answer {
  const words = filter.toLowerCase().split(/\s+/);
  const rows = all.filter((row) => words.every((word) => row.join(" ").toLowerCase().includes(word)));
  return rows.length ? { kind: "table", columns, rows } : text(`Nothing matches '${oneLine(filter, 80)}'.`);
}
