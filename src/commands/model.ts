import { timeOfDay } from "../util/time.ts";
import { KolkError, usageError } from "../protocol/errors.ts";
import type { Candidate, Route } from "../providers/registry.ts";
import { ladderOf, matchesModel, ownLadderOf } from "../providers/ladder.ts";
import { SERVER } from "../providers/model_reference.ts";
import { type Answer, type CommandContext, type SlashCommand, text } from "./command.ts";
import { needsSession } from "./needs_session.ts";
import { retryCommand } from "./retry.ts";
import { usable } from "./usable_model.ts";

const modelCommand: SlashCommand = {
  name: "model",
  usage: "[<name>] [--save]",
  summary: "List the models of every provider, or switch this session to one",
  async run(args, context): Promise<Answer> {
    // For a front end that fills a selector by itself, where nobody has asked why a provider lists nothing.
    if (args.toLowerCase() === "--quiet") return await list(context, { quiet: true });
    const name = args.replace(/(?:^|\s)--save(?!\S)/i, "").trim();
    const saves = name !== args;
    if (!name && !saves) return await list(context);
    const { reference, billing, provider } = await usable(name || undefined, context);
    if (billing !== "local" || saves) context.refuseIfRelayed();
    context.models.standIn = undefined;
    context.changeSettings({ model: reference });
    await context.model();
    if (!saves) return text(`Model: ${reference} (${billing}), for this session. /model --save makes it your default.`);
    const { SettingsEditor } = await import("../config/settings_editor.ts");
    const edit = new SettingsEditor(context.paths.settings).set(["models", "default"], reference);
    const { kind, endpoint } = context.source();
    // Its name means nothing without its server.
    if (provider === SERVER && kind === "api" && !context.settings.models?.baseUrl?.startsWith(endpoint.name)) {
      edit.set(["models", "provider"], "openai").set(["models", "baseUrl"], endpoint.name);
    }
    await edit.save();
    return text(`Model: ${reference} (${billing}), saved as your default in ${context.paths.settings}.`);
  },
};

const ladderCommand: SlashCommand = {
  name: "ladder",
  summary: "Show the models above and below this one, from strong to cheap",
  async run(_, context): Promise<Answer> {
    const { models, settings, signal } = context;
    const [route, { candidates }] = await Promise.all([usable(undefined, context), models.providers.survey(signal)]);
    const own = candidates.find(({ provider, name }) => provider === route.provider && name === route.name) ?? route;
    for (const entry of ownLadderOf(own, settings.ladders) ?? []) {
      if ([own, ...candidates].some((candidate) => matchesModel(entry, candidate))) continue;
      const message = `"${entry}" of your ladder is left out: no provider lists it now. /model shows the names.`;
      context.emit("warning", { message });
    }
    return pickerOf("From strong to cheap", ladderOf<Candidate>(own, candidates, settings.ladders), route, context);
  },
};

const rateCommand: SlashCommand = {
  name: "rate",
  usage: "<1-5>",
  summary: "Rate the last turn; your ratings order the models that are offered at a limit",
  async run(args, context): Promise<Answer> {
    if (!/^[1-5]$/.test(args)) throw usageError("Rate the last turn from 1 to 5, as in /rate 4.");
    needsSession("rate", context, args);
    const last = await context.usage.lastOf(context.session.id);
    if (!last) throw usageError("No model has answered in this session yet.");
    context.usage.add({
      type: "rating",
      session: last.session,
      turn: last.turn,
      model: last.model,
      rating: Number(args),
    });
    const mean = (await context.usage.ratings()).get(last.model);
    if (!mean) throw new KolkError(`The rating could not be written. Check the disk, and ${context.paths.logs}.`);
    return text(`Rated ${args} of 5. ${last.model} now stands at ${mean.toFixed(1)}.`);
  },
};

export const modelCommands: readonly SlashCommand[] = [modelCommand, ladderCommand, retryCommand, rateCommand];

async function list(context: CommandContext, { quiet = false } = {}): Promise<Answer> {
  const { models: { providers: directory }, signal, emit } = context;
  const [{ candidates, problems }, current] = await Promise.all([
    directory.survey(signal),
    context.model().then(() => context.models.current, () => undefined),
  ]);
  const [first] = problems;
  if (first && !candidates.length) throw new KolkError(first.why);
  if (!quiet) { for (const { provider, why } of problems) emit("notice", { message: `${provider}: ${why}` }); }
  return pickerOf("Models", candidates, current, context);
}

function pickerOf(
  title: string,
  all: readonly Candidate[],
  current: Route | undefined,
  context: CommandContext,
): Answer {
  const { store, clock } = context;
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
