import type { GitStatus } from "../platform/git.ts";
import { join } from "../platform/paths.ts";
import { messageOf } from "../protocol/errors.ts";
import { type Attachment, attachmentsOf, type Message, type PromptPrefix } from "../protocol/messages.ts";
import type { Model } from "../providers/model.ts";
import type { Log } from "../store/turn_log.ts";
import { BYTES_PER_TOKEN, sizeOf } from "../tools/output.ts";
import { listed, oneLine } from "../util/text.ts";
import { within } from "../util/time.ts";
import { budgetFor } from "./budget.ts";
import type { ContextDeps } from "./services.ts";
import { Embedder } from "./embedder.ts";
import type { CodeIndex } from "./index/code_index.ts";
import { hasIndex } from "./index/index_path.ts";
import { CodeLocator } from "./locate/code_locator.ts";
import type { QueryIndex } from "./locate/file_search.ts";
import { retrieve } from "./locate/retrieval.ts";
import { MemoryBank } from "./memory/memory_bank.ts";
import type { Expanded } from "./mentions/expand.ts";
import { ProjectNotes } from "./project_notes.ts";
import { codeIdentifiersIn, hasKeyword } from "./tokenizer.ts";
import { VisibleContext } from "./visible_context.ts";

/** A turn starts without the git status if that takes longer than this. */
const GIT_TIMEOUT_MS = 1500;
const MIN_CODE_BYTES = 600;
const CODE_HEADING = "Code from this project that may be relevant, as it is now:\n";
const MAX_DIRTY_LISTED = 20;

type PromptContext = Omit<Expanded, "touched">;
type Draft = PromptContext & { warnings: string[] };
type SpareTokens = (attached: Attachment[]) => number;

/** The model and conversation that context is collected for. */
export interface ContextRequest {
  model: Pick<Model, "name" | "window" | "vision" | "remote">;
  prefix: PromptPrefix;
  messages: readonly Message[];
  signal: AbortSignal;
  log: Log;
  /** What to search the code for, in place of the prompt. */
  searchText?: string;
}

/** Collects what is attached to a prompt: project notes, memories, git status, mentioned files and relevant code. */
export class ContextProvider {
  #locator: CodeLocator | undefined;
  readonly notes: ProjectNotes;
  readonly memories: MemoryBank;
  readonly embedder: Embedder;
  /** True while the session updates the index in the background. */
  isAutoIndexing = false;
  #git: Promise<GitStatus | undefined> | undefined;
  #index: Promise<CodeIndex> | undefined;
  #warnedOfIndexError = false;

  constructor(private readonly deps: ContextDeps) {
    this.embedder = new Embedder(deps);
    this.notes = new ProjectNotes(deps);
    this.memories = new MemoryBank(deps, this.embedder);
  }

  index(): Promise<CodeIndex> {
    return this.#index ??= import("./index/code_index.ts").then(({ CodeIndex }) =>
      CodeIndex.of(this.deps, this.embedder)
    );
  }

  codeLocator(): CodeLocator {
    const { resolver, git, env, scrub, onLocating } = this.deps;
    return this.#locator ??= new CodeLocator({
      resolver,
      git,
      env,
      scrub,
      onLocating,
      queryIndex: (...request) => this.#queryIndex(...request),
    });
  }

  /** Starts `git status` early, so that it runs while kolk connects to the model. */
  beginTurn(): void {
    const { git, resolver } = this.deps;
    this.#git = resolver.workspace.inRepository ? within(GIT_TIMEOUT_MS, git.status()) : undefined;
  }

  /**
   * Returns the attachments for a prompt. `input` is piped data. `spare` returns how many tokens some attachments would
   * leave before a compaction. If one is imminent, nothing in the history counts as already shown.
   */
  async forPrompt(prompt: string, input: string, request: ContextRequest, spare: SpareTokens): Promise<PromptContext> {
    const { messages } = request;
    let draft = spare([]) < 0 ? undefined : await this.#draft(prompt, input, request, spare);
    if (!draft || (messages.length && spare(draft.attached) < 0)) {
      draft = await this.#draft(prompt, input, { ...request, messages: [] }, () => Infinity);
    }
    const { words, attached, warnings } = draft;
    warnings.forEach((warning) => this.deps.warn(warning));
    this.notes.reportProblems();
    // Earlier attachments count too, because the conversation may have begun with a local model.
    this.#warnIfRemote([...messages.flatMap(attachmentsOf), ...attached], request);
    return { words, attached };
  }

  /** Orders attachments from least to most volatile. Warnings are deferred, because the draft may be discarded. */
  async #draft(prompt: string, input: string, request: ContextRequest, spare: SpareTokens): Promise<Draft> {
    const { model: { window }, prefix, messages, signal, log } = request;
    const warnings: string[] = [];
    const shown = new VisibleContext(prefix, messages);
    const attached: Attachment[] = [];
    let room = budgetFor("all", window) - sizeOf(prefix.system + JSON.stringify(prefix.tools) + prompt + input);
    const take = (some: Attachment[]): void => {
      attached.push(...some);
      shown.add(some);
      room -= sizeOf(some.map(({ text }) => text).join("\n\n"));
    };
    take([...this.notes.withdrawals(shown), ...this.notes.load(window, shown)]);
    const budget = Math.min(room / 2, budgetFor("memories", window));
    take(this.memories.withdrawals(shown));
    take(await this.memories.forPrompt(prompt, { shown, budget, signal, log }));
    const status = await this.#git;
    const git = status && describeGit(status, this.deps);
    if (git && git.text !== shown.latest("git")?.text) take([git]);
    const { words, ...mentioned } = await this.#expand(prompt, request, shown, room, (text) => warnings.push(text));
    take(mentioned.attached);
    // Guided mode selects the code to show by itself.
    const question = mentioned.attached.some(({ kind }) => kind === "file")
      ? identifiersOutsideMentions(prompt)
      : `${prompt}\n${input}`;
    // Unrequested code must never trigger a compaction, so it takes at most half of the remaining space.
    const allowed = Math.min(room, spare(attached) * BYTES_PER_TOKEN / 2);
    const code = prefix.guided || allowed < MIN_CODE_BYTES
      ? []
      : await this.#retrieveCode(request.searchText ?? question, request, shown, allowed);
    take(code.map((one, index) => index ? one : { ...one, text: CODE_HEADING + one.text }));
    return { words, attached, warnings };
  }

  /** Expands the mentions in text that the user types during a turn. `free` is the remaining space. */
  async forSteering(text: string, request: ContextRequest, free: number): Promise<PromptContext> {
    return await this.#expand(text, request, new VisibleContext(request.prefix, request.messages), free);
  }

  /** Returns the notes that apply to these paths and that the model has not seen. */
  forPaths(paths: readonly string[], { model, prefix, messages }: ContextRequest): Attachment[] {
    const notes = this.notes.forPaths(paths, model.window, () => new VisibleContext(prefix, messages));
    this.notes.reportProblems();
    return notes;
  }

  async #expand(
    prompt: string,
    { model, signal }: ContextRequest,
    shown: VisibleContext,
    room: number,
    warn = this.deps.warn,
  ): Promise<PromptContext> {
    if (!prompt.includes("@")) return { words: prompt, attached: [] };
    const { MentionExpander } = await import("./mentions/expand.ts");
    const expansion = new MentionExpander({ ...this.deps, warn }, { model, shown, room, signal });
    const { words, attached, touched } = await expansion.expand(prompt);
    return { words, attached: [...this.notes.forPaths(touched, model.window, () => shown), ...attached] };
  }

  async #retrieveCode(
    text: string,
    { model, signal, log }: ContextRequest,
    shown: VisibleContext,
    room: number,
  ): Promise<Attachment[]> {
    const { settings, resolver } = this.deps;
    if (settings.index?.enabled === false || !hasKeyword(text)) return [];
    // A folder outside a repository may be the home folder, whose files must not reach a model unasked.
    if (!resolver.workspace.inRepository && !await hasIndex(this.deps)) return [];
    const started = performance.now();
    const { code, embedded } = await retrieve(this.codeLocator(), {
      query: { text, signal },
      status: await this.#git,
      budget: Math.min(room, budgetFor("code", model.window)),
      visibilityCheck: (source, content) => shown.visibilityCheck(source, content),
    });
    log("code_retrieval", { returned: code.length, embedded, durationMs: Math.round(performance.now() - started) });
    return code;
  }

  /** The index is optional, so its errors never fail a turn. */
  async #queryIndex(...[query, clues, status]: Parameters<QueryIndex>): ReturnType<QueryIndex> {
    if (this.deps.settings.index?.enabled === false || !await hasIndex(this.deps)) return undefined;
    try {
      return await (await this.index()).lookUp({ query, clues, status, needsManualUpdate: !this.isAutoIndexing });
    } catch (error) {
      query.signal.throwIfAborted();
      const [cause] = messageOf(error).split(". ");
      if (!this.#warnedOfIndexError) {
        this.deps.warn(`The code index was not used. ${cause}. Run /index force to rebuild it.`);
      }
      this.#warnedOfIndexError = true;
      return undefined;
    }
  }

  #warnIfRemote(attached: readonly Attachment[], { model: { name, remote } }: ContextRequest): void {
    const { store, resolver, warn } = this.deps;
    const kinds = ["code", "memories"].filter((kind) =>
      remote && attached.some((one) => one.kind === kind) &&
      store.isFirstNotice(`${kind} of ${resolver.workspace.root} to ${remote}`)
    );
    if (!kinds.length) return;
    const what = kinds.map((kind) => kind === "code" ? "code retrieved from this project" : "your saved memories");
    const remedies = kinds.map((kind) =>
      kind === "code"
        ? "Run '/config set index.enabled false' to stop retrieval"
        : "Run /memory to list or delete memories"
    );
    const subject = what.join(" and ");
    warn(`${name} is a remote model, so ${subject} will leave this machine with your prompts. ${remedies.join(". ")}.`);
  }
}

/** When the user mentions files, only identifiers in the prompt can point to other code. */
function identifiersOutsideMentions(prompt: string): string {
  return codeIdentifiersIn(prompt.replace(/@\S+/g, "")).map((name) => `\`${name}\``).join(" ");
}

function describeGit({ head, branch, dirty }: GitStatus, { resolver, scrub }: ContextDeps): Attachment {
  const { root, cwd } = resolver.workspace;
  const hides = resolver.hiddenFrom("read");
  const all = dirty.map((path) => join(root, path));
  const isNear = (path: string): boolean => path.startsWith(`${cwd}/`);
  const named = [...all.filter(isNear), ...all.filter((path) => !isNear(path))].values()
    .filter((path) => !hides(path)).take(MAX_DIRTY_LISTED).map(resolver.show).toArray();
  const more = dirty.length > MAX_DIRTY_LISTED ? ` and ${dirty.length - named.length} more` : "";
  const region = branch ? `on branch ${oneLine(branch, 120)}` : `detached at ${head?.slice(0, 8)}`;
  const files = named.length ? listed(named, MAX_DIRTY_LISTED) + more : "only files that you may not read";
  const changes = dirty.length ? `uncommitted: ${files}` : "nothing uncommitted";
  return { kind: "git", text: scrub(`[git: ${region}; ${changes}]`) };
}
