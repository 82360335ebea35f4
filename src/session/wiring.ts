import { History } from "../agent/history.ts";
import { LoopRunner } from "../agent/loop_runner.ts";
import { preambleFor, preambleKind } from "../agent/preamble.ts";
import type { TurnRunner } from "../agent/runner.ts";
import type { Dials } from "../commands/command.ts";
import type { Settings } from "../config/schema.ts";
import { type Mechanisms, mechanismsIn } from "../config/mechanisms.ts";
import type { Mode } from "../protocol/choices.ts";
import type { Preamble } from "../protocol/messages.ts";
import type { Paths } from "../config/paths.ts";
import type { Environment } from "../platform/environment.ts";
import type { Lock } from "../platform/lock.ts";
import { realPath } from "../platform/paths.ts";
import type { Places, Policy } from "../safety/policy.ts";
import type { Rule } from "../safety/rules.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import { type Scrub, scrubberFor } from "../safety/scrubber.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { builtinTools } from "../tools/builtin/mod.ts";
import type { EditAids } from "../tools/files/text_file.ts";
import { locatorFor } from "../tools/locator.ts";
import { Pipeline } from "../tools/pipeline/pipeline.ts";
import { Sandbox } from "../tools/shell/sandbox.ts";
import { commandEnvironment, Shell } from "../tools/shell/shell.ts";
import type { Configuration } from "./configuration.ts";
import { SessionLogs } from "./logs.ts";
import { SessionModels } from "./models.ts";
import type { SessionOptions } from "./options.ts";
import { SessionState } from "./state.ts";

export interface Ingredients {
  env: Environment;
  paths: Paths;
  store: Store;
  configuration: Configuration;
  options: SessionOptions;
  resumed?: { record: SessionRecord; lock: Lock };
}

export interface SessionParts {
  state: SessionState;
  history: History;
  models: SessionModels;
  shell: Shell;
  logs: SessionLogs;
  scrub: Scrub;
  mechanisms: Mechanisms;
  preamble(mode: Mode): Preamble;
  runner: TurnRunner;
  /** What the flags and settings count on the runner to enforce. */
  safeguards(): Safeguard[];
}

/** Builds the parts of one session. Nothing is shared with another but the store. */
export function wire(ingredients: Ingredients, warn: (message: string) => void): SessionParts {
  const { env, paths, store, configuration: { workspace, settings, rules }, options, resumed } = ingredients;
  const state = new SessionState(store, workspace, { options, settings }, resumed);
  const database = store.db.path;
  const places: Places = {
    home: paths.home,
    kolkHome: paths.kolkHome,
    ownFiles: [database, realPath(paths.settings), realPath(paths.trust)],
    root: workspace.root,
    cwd: workspace.cwd,
    env: commandEnvironment(env, workspace.cwd),
    realPath,
  };
  const shell = new Shell(workspace.cwd, places.env, new Sandbox(() => state.dials.sandbox, settings.sandbox, places));
  const policy = (): Policy => ({ tier: state.dials.tier, rules, places });
  const scrub = scrubberFor(env);
  const mechanisms = mechanismsIn(env);
  const review: EditAids["review"] = async (file, signal) =>
    (await import("../tools/files/syntax_review.ts")).reviewSyntax(file, { env: shell.env, signal });
  const aids = { tolerant: mechanisms.has("edits"), review: mechanisms.has("syntax") ? review : undefined };
  const toolbox = builtinTools(shell, store, { id: state.id, project: workspace.root }, aids);
  const models = new SessionModels({ state, settings, env, store, mechanisms, warn });
  const preamble = (mode: Mode): Preamble => {
    const kind = preambleKind(mode, models.guided);
    const fresh = (): Preamble => preambleFor(kind, toolbox);
    return state.stored ? store.sessions.preamble(state.id, kind, fresh) : fresh();
  };
  const locator = locatorFor(workspace, policy, database);
  const runner = new LoopRunner({
    model: (signal) => models.model(signal),
    preamble,
    pipeline: new Pipeline({
      toolbox,
      locator,
      policy,
      scrub,
      strict: !mechanisms.has("calls"),
    }),
    mechanisms,
    session: settings.session,
    check: { configured: mechanisms.has("check") && settings.check, workspace, memory: store.checks },
    files: async () => new (await import("../tools/files/project_files.ts")).ProjectFiles(locator, shell.env, scrub),
    maxRounds: settings.agent?.maxToolIterations,
  });
  return {
    state,
    history: new History(store, state.id, resumed?.record.head ?? null),
    models,
    shell,
    logs: new SessionLogs(paths.logs, state.id, env, scrub),
    scrub,
    mechanisms,
    preamble,
    runner,
    safeguards: () => safeguardsWanted(settings, state.dials, rules),
  };
}

function safeguardsWanted(
  { hooks = {}, security }: Settings,
  { sandbox, plan }: Dials,
  rules: readonly Rule[],
): Safeguard[] {
  const wanted: Record<Safeguard, boolean> = {
    floor: true,
    scrubber: true,
    plan,
    rules: rules.some(({ effect }) => effect === "deny"),
    hooks: Object.keys(hooks).length > 0,
    quotas: security?.rateLimits !== undefined && security.rateLimits.enabled !== false,
    sandbox,
  };
  return (Object.keys(wanted) as Safeguard[]).filter((safeguard) => wanted[safeguard]);
}
