import { projectSettingsPath } from "../../config/paths.ts";
import { ON_WINDOWS } from "../../platform/environment.ts";
import { mayExist } from "../../platform/files.ts";
import { Git } from "../../platform/git.ts";
import { join } from "../../platform/paths.ts";
import { asKolkError } from "../../protocol/errors.ts";
import { isServer } from "../../providers/consent.ts";
import { endpointNames } from "../../providers/server_settings.ts";
import { SERVER } from "../../providers/model_reference.ts";
import { OWN_SECRETS } from "../../safety/scrubber.ts";
import { ALL_MODELS, FREE_MODELS } from "../../store/cooldowns.ts";
import { succeeds, tryOrUndefined } from "../../util/attempt.ts";
import { listed, plural } from "../../util/text.ts";
import { timeOfDay } from "../../util/time.ts";
import type { Answer, CommandContext, SlashCommand } from "./command.ts";
import { unusedFiles } from "./unused_files.ts";

type Uses =
  | "clock"
  | "context"
  | "env"
  | "extensions"
  | "models"
  | "paths"
  | "scrub"
  | "settings"
  | "shell"
  | "store"
  | "workspace";
type Context = CommandContext<Uses>;

type Finding = [what: string, found: string];

export const doctorCommand: SlashCommand<Uses> = {
  name: "doctor",
  summary: "Diagnose the setup: server, model, keys, folders, unused files and terminal",
  async run(_, context): Promise<Answer> {
    const { scrub } = context.services;
    const findings = [
      ...await serverAndModel(context),
      ...cooling(context),
      ...await keys(context),
      ...folders(context),
      ["notes", listed(context.services.context.notes.survey().used, 30) || "none; /init writes some"] as Finding,
      ...unusedFiles(context).map((line): Finding => ["not used", line]),
      ...await machine(context),
    ];
    // An interrupted check must not be reported as a problem.
    context.signal.throwIfAborted();
    return {
      kind: "table",
      columns: ["item", "status"],
      rows: findings.map(([what, found]) => [what, scrub(found)]),
    };
  },
};

function orProblem(check: () => Promise<string>): Promise<string> {
  return check().catch((error) => `✗ ${asKolkError(error).message}`);
}

async function serverAndModel(context: Context): Promise<Finding[]> {
  const { models } = context.services;
  const describeServer = async (): Promise<string> => {
    const inUse = models.current?.provider;
    const provider = await models.providers.provider(
      inUse && isServer(inUse, endpointNames(models.providers.deps.settings)) ? inUse : SERVER,
    );
    return `${provider.server} is reachable, with ${
      plural((await provider.listModels(context.signal)).length, "model")
    }`;
  };
  const model = await orProblem(async () => {
    const { window, guided } = await models.model(context.signal);
    const { reference, billing } = models.current ?? {};
    return `${reference} (${billing}), a window of ${window} tokens${guided ? ", guided" : ""}`;
  });
  const server = await orProblem(describeServer);
  return model === server ? [["server", server]] : [["server", server], ["model", model]];
}

function cooling({ services: { store, clock } }: Context): Finding[] {
  return store.cooldowns.all().map(({ server, models, kind, until, stated }) => {
    const what = { [ALL_MODELS]: "all models", [FREE_MODELS]: "the free models" }[models] ?? models;
    return [
      "cooling",
      `${what} at ${server}: ${kind}, until ${stated ? "" : "about "}${timeOfDay(until, clock.now())}`,
    ];
  });
}

async function keys(context: Context): Promise<Finding[]> {
  const { env } = context.services;
  const { keyStates, NO_KEY } = await import("./key/status.ts");
  // A damaged store is the same finding for every provider.
  const byState = Map.groupBy(keyStates(context).filter(([, state]) => state !== NO_KEY), ([, state]) => state);
  return [
    ...OWN_SECRETS.map((name): Finding => [name, env[name] ? "set" : "not set"]),
    ...[...byState].map(([state, [first, another]]): Finding => [another ? "keys" : `key for ${first?.[0]}`, state]),
  ];
}

function folders({ services: { paths, store, workspace: { root: project } } }: Context): Finding[] {
  const file = (path: string): string => mayExist(path) ? path : `none at ${path}`;
  const isOpenToOthers = !ON_WINDOWS && (tryOrUndefined(() => Deno.statSync(paths.kolkHome).mode) ?? 0) & 0o077;
  const canWrite = succeeds(() => Deno.removeSync(Deno.makeTempFileSync({ dir: paths.kolkHome })));
  const modeProblem = isOpenToOthers ? " ✗ accessible to other users; run chmod 700 on it" : "";
  return [
    ["kolk's folder", paths.kolkHome + (canWrite ? modeProblem : " ✗ not writable")],
    ["your settings", file(paths.settings)],
    ["database", store.db.path],
    ["logs", paths.logs],
    ["project", `${project}${mayExist(join(project, ".git")) ? "" : " (not a git repository)"}`],
    ["project settings", file(projectSettingsPath(project))],
  ];
}

async function machine({ services: { env, shell } }: Context): Promise<Finding[]> {
  const size = tryOrUndefined(() => Deno.consoleSize());
  const terminal = [
    `TERM=${env.TERM ?? ""}`,
    size ? `${size.columns}×${size.rows}` : "not a terminal",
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
