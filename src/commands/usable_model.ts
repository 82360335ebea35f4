import { usageError } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";
import type { Route } from "../providers/directory.ts";
import { NoModel } from "../providers/errors.ts";
import { isLadderStep, names } from "../providers/ladder.ts";
import { SERVER } from "../providers/reference.ts";
import type { CommandContext } from "./command.ts";

/** Throws why a model cannot be used. A name with no provider in front may be that of only one. */
export async function usable(name: string | undefined, context: CommandContext): Promise<Route> {
  const { models: { directory }, signal } = context;
  const { provider, name: own } = directory.parse(name);
  if (name && own && !isLadderStep(name)) {
    const listed = await directory.provider(provider).then((one) => one.offerings(signal)).catch(() => undefined);
    const isThere = listed?.some((offering) => names(own, { ...offering, reference: offering.name }));
    if (provider === SERVER && !isThere && listed?.length !== 0) {
      name = await elsewhere(name, listed !== undefined, context);
    } // A vendor's program also takes names that it does not list.
    else if (!isThere && listed?.some(({ billing }) => billing !== "subscription")) {
      await context.connection(name, signal);
      throw usageError(`${provider} has no model ${oneLine(own, 80)}. /model lists those that it has.`);
    }
  }
  const route = await context.connection(name, signal).catch((error) => {
    throw error instanceof NoModel ? usageError(error.message) : error;
  });
  await route.release?.();
  return route;
}

async function elsewhere(name: string, serverAnswers: boolean, { models, signal }: CommandContext): Promise<string> {
  const { candidates, problems } = await models.directory.survey(signal);
  const found = candidates.filter((one) => [one.name, `${one.provider}-${one.name}`].includes(name));
  const [only, another] = found.map(({ reference }) => reference);
  if (another) {
    throw usageError(`Several providers have that model. Name one: ${found.map((one) => one.reference).join(", ")}.`);
  }
  if (!only && serverAnswers) {
    throw usageError(`The server has no model ${oneLine(name, 80)}. /model lists those that there are.`);
  }
  // A server that is in use and does not answer may have it, and connecting says what to do.
  if (!only && candidates.length && !problems.some(({ provider }) => provider === SERVER)) {
    const asked = [...new Set(candidates.map(({ provider }) => provider))].join(", ");
    throw usageError(
      `None of your providers (${asked}) has a model ${
        oneLine(name, 80)
      }, and no Ollama answers. /model lists those that there are.`,
    );
  }
  return only ?? name;
}
