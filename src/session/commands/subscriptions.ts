import { matchChoice } from "../../protocol/choices.ts";
import { KolkError, messageOf, usageError } from "../../protocol/errors.ts";
import { VENDOR_NAMES } from "../../providers/model_reference.ts";
import { VendorAccount } from "../../providers/vendors/account.ts";
import { listed, oneLine } from "../../util/text.ts";
import { timeOfDay } from "../../util/time.ts";
import { type Answer, type CommandContext, firstWord, text } from "./command.ts";

type Context = CommandContext<"clock" | "models" | "store">;

/** A model list that was fetched this recently is not fetched again. */
const FRESH_MS = 60_000;

export async function listPlans(filter: string, context: Context): Promise<Answer> {
  const { store, clock } = context.services;
  const rows = (await refreshed(context)).map(
    ({ account: { name, catalog }, isSignedIn, plan, description }) => {
      const cooldown = store.cooldowns.all().findLast(({ server }) => server === name);
      const models = isSignedIn ? catalog.rows.filter(({ gone }) => !gone).map((model) => model.name) : [];
      const limit = cooldown ? `, at a limit until ${timeOfDay(cooldown.until, clock.now())}` : "";
      return [name, plan, description + limit, listed(models, 5)];
    },
  );
  return tableOf(["vendor", "plan", "state", "models"], rows, filter);
}

export async function listModels(filter: string, context: Context): Promise<Answer> {
  const rows = (await refreshed(context)).flatMap(({ account, isSignedIn }) =>
    (isSignedIn || account.setup.hasOwnProvider ? account.catalog.rows : []).map(({ name, status, levels }) => [
      `${account.name}:${name}`,
      status,
      levels.join(" "),
    ])
  );
  if (!rows.length) {
    return text("No subscription models found. /plans shows the status of each subscription, and /plogin signs in.");
  }
  return tableOf(["model", "state", "efforts"], rows, filter);
}

async function refreshed(context: Context): Promise<SubscriptionStatus[]> {
  const { signal, emit, interactive } = context;
  const all = await subscriptionStatuses(context);
  const stale = all.filter(({ isSignedIn, account }) =>
    isSignedIn && (!interactive || account.catalog.ageMs > FRESH_MS)
  );
  await Promise.all(stale.map(({ account }) =>
    account.refresh(signal).catch((error) => {
      signal.throwIfAborted();
      emit("warning", { message: `The model list for ${account.name} may be out of date. ${messageOf(error)}` });
    })
  ));
  return all;
}

function tableOf(columns: string[], all: string[][], filter: string): Answer {
  const words = filter.toLowerCase().split(/\s+/);
  const rows = all.filter((row) => words.every((word) => row.join(" ").toLowerCase().includes(word)));
  return rows.length ? { kind: "table", columns, rows } : text(`Nothing matches '${oneLine(filter, 80)}'.`);
}

/** The front end runs the vendor's CLI, and then calls this command again with `--exited <code>`. */
export async function login(args: string, context: Context): Promise<Answer> {
  const { models } = context.services;
  const [word, rest] = firstWord(args);
  if (!word) return await picker(context);
  const name = matchChoice(VENDOR_NAMES, word);
  const [isWellFormed, code] = /^(?:--exited (\d+))?$/.exec(rest) ?? [];
  if (!name || isWellFormed === undefined) throw usageError(`Specify a vendor: /plogin ${VENDOR_NAMES.join(" or ")}.`);
  context.refuseIfRelayed();
  const account = new VendorAccount(name, models.providers.deps);
  if (code !== undefined) return await finishLogin(account, Number(code), context);

  const { path, without, neutralFolder: cwd } = account.installed();
  const { loginArgs } = account.adapter;
  const command = [name, ...loginArgs].join(" ");
  if (!context.user) throw usageError(`Signing in needs a terminal. Run '${command}' in one.`);
  const lend = { argv: [path, ...loginArgs], cwd, without: [...without], after: `/plogin ${name} --exited` };
  // A turn would draw on the terminal meanwhile.
  return await context.betweenTurns(() => text(`'${command}' signs you in.`, { kind: "lend", ...lend }));
}

async function picker(context: Context): Promise<Answer> {
  const options = (await subscriptionStatuses(context)).map(({ account: { name }, plan, description }) => (
    { label: name, command: `/plogin ${name}`, current: false, detail: `${plan}: ${description}` }
  ));
  return { kind: "picker", title: "Sign in to", options };
}

async function finishLogin(
  account: VendorAccount,
  code: number,
  { signal, emit, services: { models } }: Context,
): Promise<Answer> {
  const { name, catalog } = account;
  account.forgetSignIn();
  if (code) {
    throw new KolkError(`Signing in to ${name} failed with exit code ${code}. Run /plogin ${name} to try again.`);
  }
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

interface SubscriptionStatus {
  account: VendorAccount;
  isSignedIn: boolean;
  /** Such as "Claude max". */
  plan: string;
  description: string;
}

/** Asks each vendor's CLI for its sign-in status. */
function subscriptionStatuses({ signal, services: { models } }: Context): Promise<SubscriptionStatus[]> {
  return Promise.all(VENDOR_NAMES.map((name) => statusOf(new VendorAccount(name, models.providers.deps), signal)));
}

async function statusOf(account: VendorAccount, signal: AbortSignal): Promise<SubscriptionStatus> {
  const { adapter: { plans, npmPackage }, catalog, setup } = account;
  const unusable = (description: string): SubscriptionStatus => ({
    account,
    isSignedIn: false,
    plan: plans,
    description,
  });
  if (!account.cli) return unusable(`not installed: npm install -g ${npmPackage}`);
  if (setup.hasOwnProvider) return unusable("configured with a custom provider");
  try {
    const { state, plan } = await account.signIn(signal, "none");
    if (state !== "plan") return unusable(state === "key" ? "signed in with an API key, not a plan" : "not signed in");
    const description = `signed in, ${catalog.isVerified ? "verified" : "unverified"}`;
    return { account, isSignedIn: true, plan: plan ? `${plans} ${plan}` : plans, description };
  } catch (error) {
    signal.throwIfAborted();
    return unusable(messageOf(error));
  }
}
