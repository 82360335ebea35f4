import type { CheckSetup } from "../agent/check/check_runner.ts";
import { History } from "../agent/history.ts";
import type { AgentServices } from "../agent/services.ts";
import type { TurnState } from "../agent/turn_state.ts";
import type { ChangeTracker } from "../agent/undo/change_tracker.ts";
import { EFFORT_LIMITS } from "../config/effort_limits.ts";
import { type Features, featuresIn } from "../config/features.ts";
import { mayDelegate } from "../config/orchestration.ts";
import type { Paths } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import { ContextProvider } from "../context/context_provider.ts";
import { memoryTool } from "../context/memory/memory_tool.ts";
import { Extensions } from "../extensions/extensions.ts";
import type { Subagent, SubagentOptions } from "../orchestration/services.ts";
import { subagentTool } from "../orchestration/subagent_tool.ts";
import { type Environment, without } from "../platform/environment.ts";
import { Git } from "../platform/git.ts";
import type { Lock } from "../platform/lock.ts";
import { realPath, resolve } from "../platform/paths.ts";
import type { Workspace } from "../platform/workspace.ts";
import type { Mode } from "../protocol/choices.ts";
import { KolkError } from "../protocol/errors.ts";
import type { Emit } from "../protocol/events.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import type { ProviderDeps } from "../providers/provider.ts";
import type { Policy, PolicyPaths } from "../safety/policy.ts";
import { literalPath } from "../safety/glob.ts";
import { parseRule, type Rule } from "../safety/rules.ts";
import { OWN_SECRETS, type Scrub } from "../safety/scrubber.ts";
import { REJECTED_TESTS, SEEN_FILES } from "../store/session_facts.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { type Change, filesIn } from "../store/snapshots/change.ts";
import type { Store } from "../store/store.ts";
import { UsageLog } from "../store/usage_log.ts";
import { builtinTools } from "../tools/builtin/registry.ts";
import { webSearchTool } from "../tools/builtin/web_search.ts";
import type { Diagnostics } from "../tools/diagnostics/diagnostics.ts";
import type { ProjectFiles } from "../tools/files/project_files.ts";
import type { EditOptions } from "../tools/files/rewrite_file.ts";
import { SeenFiles } from "../tools/files/seen_files.ts";
import { pathResolverFor } from "../tools/path_resolver.ts";
import { KeptApprovals, PermissionGate } from "../tools/pipeline/permission_gate.ts";
import { PermissionRules } from "../tools/pipeline/permission_rules.ts";
import { type PipelineDeps, ToolPipeline } from "../tools/pipeline/pipeline.ts";
import { Quotas } from "../tools/pipeline/quotas.ts";
import { SavedOutput } from "../tools/saved_output.ts";
import { Sandbox } from "../tools/shell/sandbox.ts";
import { commandEnvironment, Shell } from "../tools/shell/shell.ts";
import { WorkingDirectory } from "../tools/shell/working_directory.ts";
import type { PathResolver, Tool } from "../tools/tool.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Clock } from "../util/time.ts";
import { BackgroundIndexer } from "./background_indexer.ts";
import { type Configuration, reloadUserSettings } from "./configuration.ts";
import { SessionLogs } from "./logs.ts";
import { SessionModels } from "./models.ts";
import type { SessionOptions } from "./options.ts";
import { PromptBuilder } from "./prompt_builder.ts";
import { addedDirRules } from "./run_options.ts";
import { SessionSecrets } from "./secrets.ts";
import { SessionState } from "./state.ts";
import { SessionChangeTracker } from "./change_tracking.ts";

/** What a session is opened with. */
export interface SessionInit {
  env: Environment;
  paths: Paths;
  store: Store;
  configuration: Configuration;
  options: SessionOptions;
  clock: Clock;
  addresses: ProviderDeps["addresses"];
  resumed?: { record: SessionRecord; lock: Lock };
  /** Set for a subagent's session. Its `rules` and its commands' `env` are derived from its parent's. */
  subagent?: {
    options: SubagentOptions;
    parent: string;
    project: string;
    rules: Rule[];
    env: Environment;
    secrets: SessionSecrets;
    gguf: SessionModels["gguf"];
  };
}

/** What the services need from the session that owns them. */
export interface SessionCallbacks {
  emit: Emit;
  runningTurn(): TurnState | undefined;
  /** Undefined in a non-interactive run. */
  user(): UserPrompter | undefined;
  /** In US dollars, including the running turn. */
  spent(): number;
  spawn(options: SubagentOptions): Promise<Subagent>;
}

const TASK_ONLY_READS = "This task may only read. Put the step into your report.";
const TURN_ONLY_READS = "This turn may only read. Describe the change in your answer instead.";
const LEAD_ONLY_READS = "In agent mode you only read. Have a task do this, by calling subagent.";

/**
 * Builds all the services of a session in one place. It is passed on whole, and each receiver declares the part that it
 * uses. Sessions share nothing but the store.
 */
export class SessionServices implements AgentServices {
  readonly env: Environment;
  readonly paths: Paths;
  readonly store: Store;
  readonly clock: Clock;
  readonly settings: Settings;
  readonly workspace: Workspace;
  readonly trustsProject: boolean;
  readonly features: Features;
  readonly temperature: number | undefined;
  readonly state: SessionState;
  readonly sessionId: string;
  readonly places: PolicyPaths;
  readonly shell: Shell;
  readonly git: Git;
  readonly workingDirectory: WorkingDirectory;
  readonly rules: PermissionRules;
  readonly approvals: KeptApprovals;
  readonly quotas: Quotas;
  readonly secrets: SessionSecrets;
  readonly scrub: Scrub;
  readonly logs: SessionLogs;
  readonly usage: UsageLog;
  readonly history: History;
  readonly undo: SessionChangeTracker;
  /** A subagent's changes are tracked by its parent's turn, or by its worktree. */
  readonly tracker: ChangeTracker;
  readonly resolver: PathResolver;
  readonly seen: SeenFiles;
  readonly models: SessionModels;
  readonly context: ContextProvider;
  readonly indexing: BackgroundIndexer;
  readonly toolbox: Toolbox;
  readonly extensions: Extensions;
  readonly prompts: PromptBuilder;
  readonly pipeline: ToolPipeline;
  readonly check: CheckSetup;
  readonly savedOutput: SavedOutput;
  #diagnostics: Diagnostics | undefined;
  #idleSubagentTool: Tool | undefined;

  constructor(readonly init: SessionInit, readonly session: SessionCallbacks) {
    const { env, paths, store, clock, configuration, options, resumed, subagent } = init;
    const { workspace, settings, declared } = configuration;
    this.env = env;
    this.paths = paths;
    this.store = store;
    this.clock = clock;
    this.settings = settings;
    this.workspace = workspace;
    this.trustsProject = configuration.trustsProject;
    this.features = featuresIn(env);
    this.temperature = subagent?.options.temperature;
    const state = this.state = new SessionState(store, workspace, { options, settings, subagent }, resumed);
    const id = this.sessionId = state.id;

    const declaredEnv = Object.assign({}, ...declared.map((file) => file.env));
    const places = this.places = {
      home: paths.home,
      kolkHome: paths.kolkHome,
      ownFiles: [store.db.path, realPath(paths.settings), realPath(paths.trust)],
      root: workspace.root,
      cwd: workspace.cwd,
      project: subagent?.project,
      env: commandEnvironment(subagent?.env ?? env, workspace.cwd, settings, declaredEnv),
      realPath,
    };
    this.shell = new Shell(places, places.env, new Sandbox(() => state.settings.sandbox, settings.sandbox, places));
    this.shell.onJobEnd = (message) => this.notice(this.scrub(message));
    this.savedOutput = new SavedOutput(env);
    this.git = new Git(workspace.root, this.shell.env, this.shell.capture);
    this.workingDirectory = new WorkingDirectory(workspace, (to) => this.#moveTo(to));
    this.rules = new PermissionRules(
      configuration.rules,
      store.rules,
      { session: id, project: workspace.root },
      paths.settings,
    );
    this.approvals = new KeptApprovals(this.rules, this.warn);
    this.quotas = new Quotas({
      settings: settings.security?.rateLimits,
      sessions: store.sessions,
      session: id,
      rounds: () => Math.max(settings.agent?.maxToolIterations ?? 0, EFFORT_LIMITS[state.settings.effort].toolRounds),
      clock,
      onlyReads: this.#onlyReads,
      notice: this.notice,
    });

    this.secrets = subagent?.secrets ?? new SessionSecrets(env, places);
    const scrub = this.scrub = this.secrets.scrub;
    this.logs = new SessionLogs(paths.logs, id, env, scrub);
    this.usage = new UsageLog(paths.logs, clock.now);
    this.history = new History(store, id, resumed?.record.head ?? null, scrub);
    this.secrets.resume(this.history.messages);
    this.undo = new SessionChangeTracker(this);
    this.tracker = subagent?.options.tracker ?? this.undo;
    this.resolver = pathResolverFor(workspace, this.policy, store.db.path);
    this.seen = new SeenFiles(this.resolver, {
      load: () => store.facts.get(id, SEEN_FILES),
      save: (value) => state.tryWrite(() => store.facts.set(id, SEEN_FILES, value)),
    });

    this.models = this.#createModels();
    this.context = new ContextProvider(this);
    this.indexing = new BackgroundIndexer(this.context, this, () => session.runningTurn() !== undefined);
    const review = this.features.has("syntax") ? this.#reviewSyntax : undefined;
    this.toolbox = this.#createToolbox(review);
    this.extensions = this.toolbox.extras = this.#createExtensions();
    this.toolbox.modeTools = () => this.#subagentTools();
    this.prompts = new PromptBuilder(this);
    this.pipeline = this.#createPipeline();
    this.check = {
      configured: this.features.has("check") && settings.check,
      workspace,
      memory: subagent ? store.checks.borrowed(subagent.project) : store.checks,
      policy: this.policy,
      tracker: this.tracker,
      rejectedTests: {
        load: () => store.facts.get(id, REJECTED_TESTS) as Change[] | undefined ?? [],
        save: (changes) => state.tryWrite(() => store.facts.set(id, REJECTED_TESTS, changes)),
      },
      review,
      isHidden: this.isHidden,
      scrub,
      sleep: clock.sleep,
    };
  }

  readonly warn = (message: string): void => this.session.emit("warning", { message });
  readonly notice = (message: string): void => this.session.emit("notice", { message });
  readonly secretFiles = (): string[] => this.secrets.files.paths();
  /** Whether the floor or a rule keeps a real path from the model. */
  readonly isHidden = (path: string): boolean => this.resolver.hiddenFrom("read")(path);

  readonly files = async (): Promise<ProjectFiles> => {
    const { ProjectFiles } = await import("../tools/files/project_files.ts");
    return new ProjectFiles(this.resolver, this.shell.env, this.scrub, "read", this.seen);
  };

  /** Applies the hooks, MCP servers and `continuity` that the user's settings file has now. */
  readonly reloadSettings = async (): Promise<void> => {
    const { settings, declared } = await reloadUserSettings(this.paths, this.init.configuration);
    this.state.continuity = settings.continuity;
    await this.extensions.declare(declared);
  };

  readonly policy = (): Policy => {
    this.workingDirectory.update();
    const { init: { subagent }, state: { settings: { tier, plan } }, places, git } = this;
    const { allowsCommands: confined, fileBounds: sandbox } = this.shell.sandbox;
    const { grants = [], bans = [], isReadOnly } = this.session.runningTurn() ?? {};
    // Later rules win, so a grant never overrides a deny, and no rule of the user's lifts a ban.
    const rules = [
      ...this.extensions.grants,
      ...this.savedOutput.grants,
      ...addedDirRules(this.init.options, tier),
      ...grants,
      ...subagent?.rules ?? this.rules.all,
      ...bans,
    ];
    const ofTask = subagent &&
      {
        isTask: true,
        network: subagent.options.network,
        limits: subagent.options.custom?.limits,
        readOnlyReason: TASK_ONLY_READS,
      };
    const ofTurn = isReadOnly && { plan: true, readOnlyReason: TURN_ONLY_READS };
    return { tier, plan, rules, places, confined, sandbox, git: (args) => git.query(args), ...ofTask, ...ofTurn };
  };

  readonly onLocating = (text: string): void => {
    if (this.init.options.interactive) this.session.emit("context.progress", { text });
  };

  /** A mention of a file outside the project needs the same approval as reading it. */
  readonly admitMention = async (path: string, signal: AbortSignal): Promise<void> => {
    const { policy, approvals, session } = this;
    const turn = session.runningTurn();
    await new PermissionGate({
      call: { id: "", name: "read", summary: `attach ${path}` },
      policy,
      approvals,
      user: session.user(),
      signal,
      onDecision: (outcome, via) =>
        this.logs.forTurn(turn?.id ?? "")("gate_decision", { iteration: 0, toolName: "read", outcome, via }),
    }).admit({ access: { kind: "read", path } });
    turn?.grants.push(parseRule(`allow read(${literalPath(path)})`, "kept"));
  };

  readonly #reviewSyntax: EditOptions["review"] = async (file, signal) =>
    (await import("../tools/syntax/syntax_check.ts")).reviewSyntax(file, { env: this.shell.env, signal });

  readonly #onlyReads = async (command: string): Promise<boolean> =>
    (await import("../safety/shell/read_only.ts")).onlyReads(command, this.places);

  /** A guided model does not see its results, and each subagent would need servers of its own. */
  readonly #diagnose: PipelineDeps["diagnose"] = async (change, context) => {
    if (this.settings.diagnostics === false || this.models.guided || this.init.subagent) return undefined;
    const { Diagnostics } = await import("../tools/diagnostics/diagnostics.ts");
    const { shell, resolver, approvals, policy, isHidden, notice, seen, tracker, workspace } = this;
    this.#diagnostics ??= new Diagnostics({
      ...{ shell, resolver, approvals, policy, isHidden, notice },
      seenPaths: () => seen.paths,
      changedPaths: () => filesIn(tracker.changes()).map((path) => resolve(workspace.root, path)),
    });
    return await this.#diagnostics.review(change, context);
  };

  /** In code mode, subagents are offered by default to a large model, and to any with tools if there are custom ones. */
  mayDelegate(mode: Mode): boolean {
    const { settings, models, extensions } = this;
    const hasCustom = extensions.library.agents.length > 0 && !models.guided && !models.last?.vendor;
    return mayDelegate(mode, settings, models.isLarge || hasCustom);
  }

  /** Ends what the tools have started, apart from commands. */
  async closeTools(): Promise<void> {
    await Promise.all([this.#diagnostics?.close(), this.savedOutput.close()]);
  }

  #moveTo(to: Pick<Workspace, "root" | "cwd">): void {
    for (const holder of [this.workspace, this.places]) Object.assign(holder, to);
    this.shell.export({ PWD: to.cwd });
    this.git.root = to.root;
    if (!this.init.subagent) this.state.tryWrite(() => this.store.sessions.move(this.sessionId, to.root, to.cwd));
  }

  #createModels(): SessionModels {
    const { state, settings, env, store, features, paths, clock, scrub, warn, notice, init, session } = this;
    return new SessionModels({
      state,
      settings,
      env,
      store,
      features,
      paths,
      clock,
      scrub,
      warn,
      notice,
      addresses: init.addresses,
      sharedGguf: init.subagent?.gguf,
      cwd: this.workspace.cwd,
      interactive: init.options.interactive ?? false,
      runningTurn: session.runningTurn,
      maskKey: (key) => this.secrets.conceal(key),
      start: (argv, options) => this.shell.startUnconfined(argv, options),
    });
  }

  #createToolbox(review: EditOptions["review"]): Toolbox {
    const { shell, store, scrub, seen, state, init, session } = this;
    const fillIn = (text: string): string => this.secrets.typed.fillIn(text);
    const editing = { scrub, seen, fillIn, review, tolerant: this.features.has("edits") };
    const toolbox = builtinTools(shell, store, { id: state.id, project: this.workspace.root }, editing);
    const writingTurn = (): string | undefined =>
      this.policy().plan || init.subagent ? undefined : session.runningTurn()?.id;
    toolbox.defer(memoryTool(this.context.memories, writingTurn));
    if (this.settings.webSearch) toolbox.defer(webSearchTool(this.settings.webSearch, this.env));
    const mayUse = init.subagent?.options.custom?.mayUse;
    if (mayUse) toolbox.keepOnly(mayUse);
    return toolbox;
  }

  /** Between turns the tool is only described, as when the prompt is measured. Subagents do not nest. */
  #subagentTools(): Tool[] {
    const turn = this.session.runningTurn();
    if (this.init.subagent || !this.mayDelegate(turn?.mode ?? this.state.settings.mode)) return [];
    const refuse = (): Promise<never> => Promise.reject(new KolkError("Subagents work only within a turn."));
    return [turn?.subagentTool ?? (this.#idleSubagentTool ??= subagentTool(refuse))];
  }

  #createExtensions(): Extensions {
    const { init: { configuration, options, resumed, subagent }, session: { runningTurn } } = this;
    const { paths, resolver, shell, scrub, policy, warn, notice, seen, tracker } = this;
    return new Extensions(configuration.declared, [...this.toolbox.builtinNames, "subagent"], {
      session: {
        id: this.sessionId,
        source: resumed ? "resume" : options.cleared ? "clear" : "startup",
        interactive: options.interactive ?? false,
        isSubagent: subagent !== undefined,
      },
      paths,
      resolver,
      shell,
      scrub,
      policy,
      warn,
      notice,
      env: subagent?.env ?? without(this.env, OWN_SECRETS),
      maskKey: (key) => this.secrets.conceal(key),
      mayDelegate: () => this.#subagentTools().length > 0,
      cache: this.store.catalogs,
      halt: (reason) => runningTurn()?.cancel(reason),
      startDialogue: () => void Object.assign(runningTurn() ?? {}, { isDialogue: true }),
      log: (type, fields) => this.logs.forTurn(runningTurn()?.id ?? "")(type, fields),
      messages: () => this.history.messages,
      trackChanges: (files, signal, run) =>
        seen.trackChanges((path) => files.includes(path), () => tracker.trackHooks(files, signal, run)),
    });
  }

  #createPipeline(): ToolPipeline {
    const { toolbox, resolver, policy, scrub, secrets, approvals, seen, workingDirectory, savedOutput } = this;
    const modelPolicy = (): Policy => {
      const now = policy();
      const isLead = this.session.runningTurn()?.mode === "agent" && !now.plan;
      return isLead ? { ...now, plan: true, readOnlyReason: LEAD_ONLY_READS } : now;
    };
    return new ToolPipeline({
      toolbox,
      resolver,
      policy,
      modelPolicy,
      scrub,
      secrets,
      approvals,
      seen,
      workingDirectory,
      savedOutput,
      onlyReads: this.#onlyReads,
      diagnose: this.#diagnose,
      takeNews:
        () => [...this.shell.takeJobReports(scrub, savedOutput.save), ...this.#diagnostics?.takeLateReports() ?? []],
      hooks: () => this.extensions.callHooks,
      quota: this.quotas,
      recorder: this.tracker,
      patches: this.init.options.patches,
      strict: !this.features.has("calls"),
      paths: async (signal, wanted) => await (await this.files()).paths(signal, wanted),
    });
  }
}
