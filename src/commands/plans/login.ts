import { KolkError, messageOf, usageError } from "../../protocol/errors.ts";
import { matchChoice } from "../../protocol/choices.ts";
import { VENDOR_NAMES } from "../../providers/model_reference.ts";
import { VendorAccount } from "../../providers/vendors/account.ts";
import { type Answer, type CommandContext, firstWord, text } from "../command.ts";
import { standings } from "./standing.ts";

/** The front end runs the vendor's program, and comes back with `--exited <code>`. */
export async function login(args: string, context: CommandContext): Promise<Answer> {
  const [word, rest] = firstWord(args);
  if (!word) return await picker(context);
  const name = matchChoice(VENDOR_NAMES, word);
  const [isWellFormed, code] = /^(?:--exited (\d+))?$/.exec(rest) ?? [];
  if (!name || isWellFormed === undefined) throw usageError(`Name one vendor: /plogin ${VENDOR_NAMES.join(" or ")}.`);
  context.refuseIfRelayed();
  const account = new VendorAccount(name, context.models.providers.deps);
  if (code !== undefined) return await takeStock(account, Number(code), context);

  const { path, without, neutralFolder: cwd } = account.installed();
  const { loginArgs } = account.adapter;
  const command = [name, ...loginArgs].join(" ");
  if (!context.user) throw usageError(`Signing in needs a terminal. Run '${command}' in one.`);
  const lend = { argv: [path, ...loginArgs], cwd, without: [...without], after: `/plogin ${name} --exited` };
  // A turn would draw on the terminal meanwhile.
  return await context.betweenTurns(() => text(`'${command}' signs you in.`, { kind: "lend", ...lend }));
}

async function picker(context: CommandContext): Promise<Answer> {
  const options = (await standings(context)).map(({ account: { name }, plan, words }) => (
    { label: name, command: `/plogin ${name}`, current: false, detail: `${plan}: ${words}` }
  ));
  return { kind: "picker", title: "Sign in to", options };
}

async function takeStock(
  account: VendorAccount,
  code: number,
  { signal, models, emit }: CommandContext,
): Promise<Answer> {
  const { name, catalog } = account;
  account.forgetSignIn();
  if (code) throw new KolkError(`The sign-in of ${name} ended with code ${code}. /plogin ${name} tries again.`);
  catalog.clearVerified();
  // A process that is running still has the old sign-in.
  if (models.current?.provider === name) models.forget();
  const objection = account.signInProblem(await account.signIn(signal, "none"));
  if (objection) throw new KolkError(objection);
  await account.refresh(signal).catch((error) => emit("warning", { message: messageOf(error) }));
  return text(
    `Signed in to ${name}, unverified until a turn answers. /model ${name} uses it; /pmodels lists its models.`,
  );
}
