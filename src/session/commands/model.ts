import { KolkError, usageError } from "../../protocol/errors.ts";
import { ladderOf, matchesModel, ownLadderOf } from "../../providers/ladder.ts";
import { SERVER } from "../../providers/model_reference.ts";
import type { Candidate, Route } from "../../providers/registry.ts";
import { timeOfDay } from "../../util/time.ts";
import { type Answer, type CommandContext, requireSession, type SlashCommand, text } from "./command.ts";
import { resolveModel } from "./resolve_model.ts";

export const modelCommand: SlashCommand<"clock" | "models" | "paths" | "settings" | "store"> = {
  name: "model",
  usage: "[<name>] [--save]",
  summary: "List every provider's models, or switch to one",
  async run(args, context): Promise<Answer> {
    const { models, paths, settings } = context.services;
    // A front end that fills its own selector does not want notices about providers.
    if (args.toLowerCase() === "--quiet") return await list(context, { quiet: true });
    const name = args.replace(/(?:^|\s)--save(?!\S)/i, "").trim();
    const saves = name !== args;
    if (!name && !saves) return await list(context);
    const { reference, billing, provider } = await resolveModel(name || undefined, context);
    if (billing !== "local" || saves) context.refuseIfRelayed();
    models.standIn = undefined;
    context.changeSettings({ model: reference });
    await models.model(context.signal);
    if (!saves) return text(`Model: ${reference} (${billing}), for this session. /model --save makes it your default.`);
    const { SettingsEditor } = await import("../../config/settings_editor.ts");
    const edit = new SettingsEditor(paths.settings).set(["models", "default"], reference);
    const { kind, endpoint } = models.source();
    // The model's name is meaningless without its server.
    if (provider === SERVER && kind === "api" && !settings.models?.baseUrl?.startsWith(endpoint.name)) {
      edit.set(["models", "provider"], "openai").set(["models", "baseUrl"], endpoint.name);
    }
    await edit.save();
    return text(`Model: ${reference} (${billing}), saved as your default in ${paths.settings}.`);
  },
};

export const ladderCommand: SlashCommand<"clock" | "models" | "settings" | "store"> = {
  name: "ladder",
  summary: "Show the models above and below this one, from strongest to cheapest",
  async run(_, context): Promise<Answer> {
    const { signal, services: { models, settings } } = context;
    const [route, { candidates }] = await Promise.all([
      resolveModel(undefined, context),
      models.providers.survey(signal),
    ]);
    const own = candidates.find(({ provider, name }) => provider === route.provider && name === route.name) ?? route;
    for (const entry of ownLadderOf(own, settings.ladders) ?? []) {
      if ([own, ...candidates].some((candidate) => matchesModel(entry, candidate))) continue;
      const message = `"${entry}" in your ladder is skipped because no provider lists it. /model shows the names.`;
      context.emit("warning", { message });
    }
    return pickerOf(
      "Models, from strongest to cheapest",
      ladderOf<Candidate>(own, candidates, settings.ladders),
      route,
      context,
    );
  },
};

export const rateCommand: SlashCommand<"paths" | "sessionId" | "store" | "usage" | "workspace"> = {
  name: "rate",
  usage: "<1-5>",
  summary: "Rate the last turn; ratings rank the models suggested at a limit",
  async run(args, context): Promise<Answer> {
    const { usage, sessionId, paths } = context.services;
    if (!/^[1-5]$/.test(args)) throw usageError("Rate the last turn from 1 to 5, as in /rate 4.");
    requireSession("rate", context, args);
    const last = await usage.lastOf(sessionId);
    if (!last) throw usageError("No model has answered in this session yet.");
    usage.add({ type: "rating", session: last.session, turn: last.turn, model: last.model, rating: Number(args) });
    const mean = (await usage.ratings()).get(last.model);
    if (!mean) throw new KolkError(`The rating could not be written. Check the disk, and ${paths.logs}.`);
    return text(`Rated ${args} of 5. ${last.model} now averages ${mean.toFixed(1)}.`);
  },
};

async function list(context: CommandContext<"clock" | "models" | "store">, { quiet = false } = {}): Promise<Answer> {
  const { signal, emit, services: { models } } = context;
  const [{ candidates, problems }, current] = await Promise.all([
    models.providers.survey(signal),
    models.model(signal).then(() => models.current, () => undefined),
  ]);
  const [first] = problems;
  if (first && !candidates.length) throw new KolkError(first.why);
  if (!quiet) { for (const { provider, why } of problems) emit("notice", { message: `${provider}: ${why}` }); }
  if (!candidates.length && !quiet) {
    return text("No models found. Download one with /localia pull <model>, or add an API key with /key.");
  }
  return pickerOf("Models", candidates, current, context);
}

function pickerOf(
  title: string,
  all: readonly Candidate[],
  current: Route | undefined,
  context: CommandContext<"clock" | "store">,
): Answer {
  const { store, clock } = context.services;
  const options = all.map((candidate) => {
    const { reference, provider, name, billing, detail } = candidate;
    const cooldown = store.cooldowns.on(candidate);
    return {
      label: reference,
      command: `/model ${reference}`,
      current: provider === current?.provider && name === current.name,
      detail: [billing, detail, cooldown && `cooling until ${timeOfDay(cooldown.until, clock.now())}`].filter(Boolean)
        .join(", "),
    };
  });
  return { kind: "picker", title, options };
}
