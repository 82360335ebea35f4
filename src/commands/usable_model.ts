import { usageError } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import type { Route } from "../providers/registry.ts";
import { NoModelError } from "../providers/errors.ts";
import { isLadderStep, matchesModel } from "../providers/ladder.ts";
import { SERVER } from "../providers/model_reference.ts";
import type { CommandContext } from "./command.ts";

const NEXT_STEP = "/model lists those that there are.";

/** Gives the route to a model, or throws why it cannot be used. With no name, that is the session's own. */
export async function usable(typed: string | undefined, context: CommandContext): Promise<Route> {
  const name = typed && !isLadderStep(typed) ? await listedName(typed, context) : typed;
  const route = await context.connection(name, context.signal).catch((error) => {
    throw error instanceof NoModelError ? usageError(error.message) : error;
  });
  await route.release?.();
  return route;
}

/** Throws for a name that its provider does not list. One with no provider in front may turn out to be another's. */
async function listedName(name: string, context: CommandContext): Promise<string> {
  const { models: { providers: directory }, signal } = context;
  const { provider, name: own } = directory.parse(name);
  if (!own) return name;
  const listed = await directory.provider(provider).then((one) => one.listModels(signal)).catch(() => undefined);
  // With no model at all, connecting says what to do.
  if (listed?.length === 0) return name;
  if (listed?.some((offering) => matchesModel(own, { ...offering, reference: offering.name }))) return name;
  if (provider === SERVER) return await elsewhere(name, listed !== undefined, context);
  // A vendor's program also takes names that it does not list.
  if (!listed || listed.every(({ billing }) => billing === "subscription")) return name;
  // A failure to connect, such as a missing key, tells more than the error below.
  await context.connection(name, signal);
  throw usageError(`${provider} has no model ${oneLine(own, 80)}. /model lists those that it has.`);
}

/** The one other provider's model of this name, with that provider in front. */
async function elsewhere(name: string, serverAnswers: boolean, { models, signal }: CommandContext): Promise<string> {
  const { candidates, problems } = await models.providers.survey(signal);
  const found = candidates.filter((one) => [one.name, `${one.provider}-${one.name}`].includes(name));
  const [only, another] = found.map(({ reference }) => reference);
  const shown = oneLine(name, 80);
  if (another) {
    throw usageError(`Several providers have that model. Name one: ${found.map((one) => one.reference).join(", ")}.`);
  }
  if (!only && serverAnswers) {
    throw usageError(`The server has no model ${shown}. ${NEXT_STEP}`);
  }
  // A server that is in use and does not answer may have it, and connecting says what to do.
  if (!only && candidates.length && !problems.some(({ provider }) => provider === SERVER)) {
    const asked = [...new Set(candidates.map(({ provider }) => provider))].join(", ");
    throw usageError(`None of your providers (${asked}) has a model ${shown}, and no Ollama answers. ${NEXT_STEP}`);
  }
  return only ?? name;
}
