import { History } from "../agent/history.ts";
import { LoopRunner } from "../agent/loop_runner.ts";
import type { TurnRunner } from "../agent/turn.ts";
import type { VendorRunners } from "../agent/vendor/vendor_runner.ts";
import { EFFORT_LIMITS } from "../config/effort.ts";
import { featuresIn } from "../config/features.ts";
import { Extensions } from "../extensions/extensions.ts";
import { realPath } from "../platform/paths.ts";
import type { Route } from "../providers/registry.ts";
import { SEEN_FILES } from "../store/documents.ts";
import { UsageLog } from "../store/usage_log.ts";
import { without } from "../platform/environment.ts";
import { Git } from "../platform/git.ts";
import { memoryTool } from "../context/memory/memory_tool.ts";
import { ContextProvider } from "../context/context_provider.ts";
import type { Policy, PolicyPaths } from "../safety/policy.ts";
import type { Rule } from "../safety/rules.ts";
import { OWN_SECRETS } from "../safety/scrubber.ts";
import { builtinTools } from "../tools/builtin/mod.ts";
import type { ProjectFiles } from "../tools/files/project_files.ts";
import { SeenFiles } from "../tools/files/seen_files.ts";
import type { EditAids } from "../tools/files/text_file.ts";
import { pathResolverFor } from "../tools/path_resolver.ts";
import { KeptApprovals } from "../tools/pipeline/approvals.ts";
import { ToolPipeline } from "../tools/pipeline/pipeline.ts";
import { Quotas } from "../tools/pipeline/quotas.ts";
import { PermissionRules } from "../tools/pipeline/permission_rules.ts";
import { Sandbox } from "../tools/shell/sandbox.ts";
import { commandEnvironment, Shell } from "../tools/shell/shell.ts";
import { WorkingDirectory } from "../tools/shell/working_directory.ts";
import { Agency } from "./agency.ts";
import { PromptBuilder } from "./prompt_builder.ts";
import { BackgroundIndexer } from "./background_indexer.ts";
import { SessionLogs } from "./logs.ts";
import { SessionModels } from "./models.ts";
import type { SessionCallbacks, SessionInit, SessionServices } from "./parts.ts";
import { safeguardsWanted } from "./safeguards.ts";
import { UndoTracker } from "./undo_tracker.ts";
import { SessionSecrets } from "./secrets.ts";
import { SessionState } from "./state.ts";

const TASK_ONLY_READS = "This task may only read. Put the step into your report.";

/** Builds the parts of one session. Nothing is shared with another but the store. */
export function wire(ingredients: SessionInit, live: SessionCallbacks): SessionServices {
  const { warn, turn, notice, halt } = live;
  const {
    env,
    paths,
    store,
    configuration: { workspace, settings, rules: configured, declared },
    options,
    resumed,
    clock,
    addresses,
    subagent,
  } = ingredients;
  const state = new SessionState(store, workspace, { options, settings, subagent }, resumed);
  const database = store.db.path;
  const places: PolicyPaths = {
    home: paths.home,
    kolkHome: paths.kolkHome,
    ownFiles: [database, realPath(paths.settings), realPath(paths.trust)],
    root: workspace.root,
    cwd: workspace.cwd,
    project: subagent?.project,
    env: commandEnvironment(
      subagent?.env ?? env,
      workspace.cwd,
      settings,
      Object.assign({}, ...declared.map((file) => file.env)),
    ),
    realPath,
  };
  const shell = new Shell(places, places.env, new Sandbox(() => state.settings.sandbox, settings.sandbox, places));
  const rules = new PermissionRules(
    configured,
    store.rules,
    { session: state.id, project: workspace.root },
    paths.settings,
  );
  /** What a workflow forbids for a while. No rule of the user's lifts it. */
  const bans = new Set<Rule>();
  const workingDirectory = new WorkingDirectory(workspace, (to) => {
    for (const holder of [workspace, places]) Object.assign(holder, to);
    shell.export({ PWD: to.cwd });
    git.root = to.root;
    if (!subagent) state.note(() => store.sessions.move(state.id, to.root, to.cwd));
  });
  const policy = (): Policy => {
    workingDirectory.update();
    const { tier, plan } = state.settings;
    const all = [...extensions.grants, ...subagent?.rules ?? rules.all, ...bans];
    const ofTask = subagent && { network: subagent.network, whyReadOnly: TASK_ONLY_READS };
    const { allowsCommands: confined, fileBounds: sandbox } = shell.sandbox;
    return { tier, plan, rules: all, places, confined, sandbox, git: (args) => git.query(args), ...ofTask };
  };
  const secrets = subagent?.secrets ?? new SessionSecrets(env, places);
  const { scrub } = secrets;
  const history = new History(store, state.id, resumed?.record.head ?? null, scrub);
  secrets.resume(history.messages);

  const git = new Git(workspace.root, shell.env, shell.capture);
  const followMove = (): void => workingDirectory.update();
  const undo = new UndoTracker({
    store,
    session: state.id,
    places,
    history,
    shell,
    git,
    settings,
    followMove,
    warn,
  });
  const keeper = subagent?.tracker ?? undo;
  const maxRounds = settings.agent?.maxToolIterations;
  const quotas = new Quotas({
    settings: settings.security?.rateLimits,
    sessions: store.sessions,
    session: state.id,
    rounds: () => Math.max(maxRounds ?? 0, EFFORT_LIMITS[state.settings.effort].toolRounds),
    now: clock.now,
  });
  const features = featuresIn(env);
  const review: EditAids["review"] = async (file, signal) =>
    (await import("../tools/files/syntax_review.ts")).reviewSyntax(file, { env: shell.env, signal });
  const locator = pathResolverFor(workspace, policy, database);
  const seen = new SeenFiles(locator, {
    load: () => store.facts.get(state.id, SEEN_FILES),
    save: (value) => state.note(() => store.facts.set(state.id, SEEN_FILES, value)),
  });
  const aids = {
    scrub,
    seen,
    fillIn: (text: string): string => secrets.typed.fillIn(text),
    tolerant: features.has("edits"),
    review: features.has("syntax") ? review : undefined,
  };
  const toolbox = builtinTools(shell, store, { id: state.id, project: workspace.root }, aids);
  const models = new SessionModels({
    state,
    settings,
    env,
    store,
    features,
    paths,
    clock,
    addresses,
    cwd: workspace.cwd,
    conceal: (key) => secrets.conceal(key),
    scrub,
    start: (argv, options) => shell.startOwn(argv, options),
    warn,
    notice,
    isInTurn: () => turn() !== undefined,
    interactive: options.interactive ?? false,
  });
  const recallParts = { store, paths, settings, env, locator, git, scrub, warn };
  const recall = new ContextProvider(recallParts);
  toolbox.keepInReach(memoryTool(recall.memories, () => state.settings.plan || subagent ? undefined : turn()));
  const logs = new SessionLogs(paths.logs, state.id, env, scrub);
  const extensions: Extensions = toolbox.extras = new Extensions(declared, [...toolbox.ownNames, "subagent"], {
    session: {
      id: state.id,
      source: resumed ? "resume" : options.cleared ? "clear" : "startup",
      interactive: options.interactive ?? false,
      isSubagent: subagent !== undefined,
    },
    paths,
    locator,
    shell,
    env: subagent?.env ?? without(env, OWN_SECRETS),
    scrub,
    policy,
    warn,
    notice,
    halt,
    log: (type, fields) => logs.forTurn(turn() ?? "")(type, fields),
    messages: () => history.messages,
    cover: (files, signal, run) =>
      seen.following((path) => files.includes(path), () => keeper.trackHooks(files, signal, run)),
  });
  const equipment = new PromptBuilder({ session: state.id, store, toolbox, extensions, notes: recall.notes, models });
  const files = async (): Promise<ProjectFiles> =>
    new (await import("../tools/files/project_files.ts")).ProjectFiles(locator, shell.env, scrub, "read", seen);
  const approvals = new KeptApprovals(rules, warn);
  const isHidden = (path: string): boolean => locator.hiddenFrom("read")(path);
  const shared = {
    pipeline: new ToolPipeline({
      toolbox,
      locator,
      policy,
      narrowed: (): Policy => agency?.narrow(policy()) ?? policy(),
      scrub,
      secrets,
      hooks: () => extensions.callHooks,
      quota: quotas,
      approvals,
      recorder: keeper,
      seen,
      workingDirectory,
      patches: options.patches,
      strict: !features.has("calls"),
      paths: async (signal, wanted): Promise<string[]> => await (await files()).paths(signal, wanted),
    }),
    session: settings.session,
    check: {
      configured: features.has("check") && settings.check,
      workspace,
      memory: subagent ? store.checks.borrowed(subagent.project) : store.checks,
      isWanted: () => extensions.terms.wantsCheck ?? false,
      policy,
      recorder: keeper,
      review: aids.review,
      isHidden,
      scrub,
      sleep: clock.sleep,
    },
    recall,
    locator,
  };
  const runner = new LoopRunner({
    ...shared,
    sleep: clock.sleep,
    temperature: subagent?.temperature,
    equip: (turn, model) => equipment.equip(turn, model),
    features,
    files,
    maxRounds,
    sandbox: shell.sandbox,
    recorder: keeper,
  });
  const usage = new UsageLog(paths.logs, clock.now);
  const lent = { workspace, settings, store, git, state, models, undo, policy, files, isHidden, scrub, usage };
  const agency: Agency | undefined = subagent
    ? undefined
    : new Agency({ ...live, ...lent, extensions, pipeline: shared.pipeline, check: shared.check });
  toolbox.passing = () => agency?.tools() ?? [];
  let vendors: VendorRunners | undefined;
  const runnerFor = async (route: Route | undefined): Promise<TurnRunner> => {
    if (!route?.vendor) return runner;
    const { VendorRunners } = await import("../agent/vendor/vendor_runner.ts");
    const own = { policy, approvals, quotas, scrub, recorder: keeper, facts: store.facts, sessionId: state.id };
    const secretFiles = (): string[] => secrets.files.paths();
    return (vendors ??= new VendorRunners({ ...shared, ...own, secretFiles })).for(route.vendor);
  };
  return {
    state,
    history,
    rules,
    quotas,
    undo,
    files,
    locator,
    isHidden,
    seen,
    workingDirectory,
    recall,
    indexing: new BackgroundIndexer(recall, { ...recallParts, secrets }, () => turn() !== undefined),
    models,
    shell,
    logs,
    extensions,
    policy,
    scrub,
    secrets,
    features,
    preamble: (mode) => equipment.preamble(mode),
    runnerFor,
    saga: async (running, isResumed) => {
      const own = { state, shell, models, undo, policy, bans, scrub, files, running, isResumed };
      return (await import("./saga.ts")).sagaWorkflow(ingredients, {
        ...shared,
        ...own,
        codeLocator: () => recall.codeLocator(),
      });
    },
    usage,
    agency,
    safeguards: () => safeguardsWanted(settings, state.settings, subagent?.rules ?? rules.all, extensions.hasHooks),
  };
}
