import { projectSettingsPath } from "../config/paths.ts";
import { mayExist } from "../platform/files.ts";
import { Git } from "../platform/git.ts";
import { join } from "../platform/paths.ts";
import { succeeds, tryOrUndefined } from "../util/attempt.ts";
import { ON_WINDOWS } from "../platform/environment.ts";
import { timeOfDay } from "../util/time.ts";
import { asKolkError } from "../protocol/errors.ts";
import { plural } from "../util/text.ts";
import { SERVER } from "../providers/model_reference.ts";
import { OWN_SECRETS } from "../safety/scrubber.ts";
import { ALL_MODELS, FREE_MODELS } from "../store/cooldowns.ts";
import type { Answer, CommandContext, SlashCommand } from "./command.ts";

type Finding = [what: string, found: string];

export const doctorCommand: SlashCommand = {
  name: "doctor",
  summary: "Show what kolk finds: server, model, keys, folders and terminal",
  async run(_, context): Promise<Answer> {
    const findings = [
      ...await models(context),
      ...cooling(context),
      ...await keys(context),
      ...folders(context),
      ...await machine(context),
    ];
    // A look that was cut short has found nothing wrong.
    context.signal.throwIfAborted();
    return {
      kind: "table",
      columns: ["looked at", "found"],
      rows: findings.map(([what, found]) => [what, context.scrub(found)]),
    };
  },
};

function orProblem(look: () => Promise<string>): Promise<string> {
  return look().catch((error) => `✗ ${asKolkError(error).message}`);
}

async function models(context: CommandContext): Promise<Finding[]> {
  const server = await orProblem(async () => {
    const provider = await context.models.providers.provider(SERVER);
    return `${provider.server} answers, with ${plural((await provider.listModels(context.signal)).length, "model")}`;
  });
  const model = await orProblem(async () => {
    const { window, guided } = await context.model();
    const { reference, billing } = context.models.current ?? {};
    return `${reference} (${billing}), a window of ${window} tokens${guided ? ", guided" : ""}`;
  });
  return model === server ? [["server", server]] : [["server", server], ["model", model]];
}

function cooling({ store, clock }: CommandContext): Finding[] {
  return store.cooldowns.all().map(({ server, models, kind, until, stated }) => {
    const what = { [ALL_MODELS]: "all models", [FREE_MODELS]: "the free models" }[models] ?? models;
    return [
      "cooling",
      `${what} at ${server}: ${kind}, until ${stated ? "" : "about "}${timeOfDay(until, clock.now())}`,
    ];
  });
}

async function keys(context: CommandContext): Promise<Finding[]> {
  const { keyStates, NO_KEY } = await import("./key/overview.ts");
  // A damaged store is the same finding for every provider.
  const byState = Map.groupBy(keyStates(context).filter(([, state]) => state !== NO_KEY), ([, state]) => state);
  return [
    ...OWN_SECRETS.map((name): Finding => [name, context.env[name] ? "set" : "not set"]),
    ...[...byState].map(([state, [first, another]]): Finding => [another ? "keys" : `key of ${first?.[0]}`, state]),
  ];
}

function folders({ paths, store, session: { project } }: CommandContext): Finding[] {
  const file = (path: string): string => mayExist(path) ? path : `none at ${path}`;
  const isOpenToOthers = !ON_WINDOWS && (tryOrUndefined(() => Deno.statSync(paths.kolkHome).mode) ?? 0) & 0o077;
  const canWrite = succeeds(() => Deno.removeSync(Deno.makeTempFileSync({ dir: paths.kolkHome })));
  const flaw = !canWrite ? " ✗ cannot be written" : isOpenToOthers ? " ✗ others can open it; run chmod 700 on it" : "";
  return [
    ["kolk's folder", paths.kolkHome + flaw],
    ["your settings", file(paths.settings)],
    ["database", store.db.path],
    ["logs", paths.logs],
    [
      "project",
      `${project}${mayExist(join(project, ".git")) ? "" : " (not a git repository)"}`,
    ],
    ["its settings", file(projectSettingsPath(project))],
  ];
}

async function machine({ env, shell }: CommandContext): Promise<Finding[]> {
  const size = tryOrUndefined(() => Deno.consoleSize());
  const terminal = [
    `TERM=${env.TERM ?? ""}`,
    size ? `${size.columns}×${size.rows}` : "no screen",
    env.NO_COLOR && "NO_COLOR",
    env.TMUX && "in tmux",
    env.SSH_TTY && "over SSH",
  ];
  const sandbox = await orProblem(() => shell.sandbox.verify().then(() => shell.sandbox.isOn() ? "on" : "off"));
  return [
    ["git", (await new Git(".", env).query(["--version"]))?.trim() ?? "✗ not found; sagas and worktrees need it"],
    ["sandbox", sandbox],
    ["terminal", terminal.filter(Boolean).join(", ")],
    ["system", `${Deno.build.os} ${Deno.build.arch}, Deno ${Deno.version.deno}`],
  ];
}
