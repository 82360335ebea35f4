import { absolutePath, basename, isAbsolute, isWithin, join, relative } from "../../platform/paths.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { ToolCall } from "../../protocol/messages.ts";
import type { View } from "../../protocol/views.ts";
import { literalPath } from "../../safety/glob.ts";
import { judge } from "../../safety/judge.ts";
import type { Access, Policy } from "../../safety/policy.ts";
import { parseRule } from "../../safety/rules.ts";
import { type Scrub, scrubberForFile } from "../../safety/scrubber.ts";
import { refuseMaskInCommand, refuseWrittenMask } from "../../safety/secrets/masked_edits.ts";
import { isSecretFile } from "../../safety/secrets/secret_files.ts";
import { splitPattern } from "../../tools/files/file_pattern.ts";
import { CallRefused, type KeptApprovals, PermissionGate, subjectOf } from "../../tools/pipeline/permission_gate.ts";
import type { Quotas } from "../../tools/pipeline/quotas.ts";
import type { PathResolver } from "../../tools/tool.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { quoteWord } from "../../util/text.ts";
import type { Turn } from "../turn.ts";
import { exposureOf, guardedFiles } from "./guarded_files.ts";
import type { OpenCall } from "./vendor_event_mapper.ts";

export interface VendorPermissionsDeps {
  policy(): Policy;
  approvals: KeptApprovals;
  quotas: Quotas;
  resolver: PathResolver;
  scrub: Scrub;
  /** The paths of the secret files in the project and the home folder, as they are now. */
  secretFiles(): string[];
}

const PREVIEWED_BYTES = 2_000_000;

/** Checks a vendor CLI's calls against the floor, the rules, the tier and the quotas. */
export class VendorPermissions {
  /** Calls that were refused only because the run is non-interactive. */
  readonly unapproved: string[] = [];
  /** By the CLI's call ids. `isVouchedFor` means that the user or a rule allowed the call, not just the tier. */
  readonly #admitted = new Map<string, { access: Access; isVouchedFor: boolean }>();

  constructor(private readonly turn: Turn, private readonly deps: VendorPermissionsDeps) {}

  /** Returns the real path that a call was allowed to change. */
  writes(id: string): string | undefined {
    const { access } = this.#admitted.get(id) ?? {};
    return access?.kind === "write" ? access.path : undefined;
  }

  /** Returns why the call is refused, if it is. `call` is what will run, and `shown` is what the user sees. */
  async refusal(call: ToolCall, shown: OpenCall, doubted: boolean): Promise<string | undefined> {
    try {
      await this.#admit(call, shown, doubted);
      return undefined;
    } catch (error) {
      this.turn.signal.throwIfAborted();
      if (error instanceof CallRefused && error.outcome === "needs_approval") this.unapproved.push(shown.summary);
      return error instanceof CallRefused ? error.message : `Refused. ${messageOf(error)}`;
    }
  }

  async #admit(call: ToolCall, shown: OpenCall, doubted: boolean): Promise<void> {
    const { turn: { user, signal, log, mode }, deps: { policy, approvals, quotas, resolver, scrub } } = this;
    signal.throwIfAborted();
    const before = this.#admitted.get(call.id);
    if (before?.isVouchedFor) return;
    let isVouchedFor = false;
    const gate = new PermissionGate({
      call: shown,
      policy: () => withSavedOutput(policy()),
      approvals,
      user: user && {
        approve: (request, signal) => user.approve({ ...request, reason: scrub(request.reason) }, signal),
      },
      signal,
      onDecision(outcome, via): void {
        isVouchedFor = outcome === "approved" || !via.startsWith("tier:");
        log("gate_decision", { iteration: 0, toolName: shown.name, outcome, via });
      },
    });
    if (mode === "chat") gate.refuse("blocked", "mode", "Chat mode has no tools. Answer in words.");
    const intent = intentOf(call, resolver);
    const { access } = intent;
    await this.#refuseUnfiltered(call, intent, gate);
    this.#refuseMasks(call, access);
    const doubt = await this.#doubtAboutSecrets(call, access, gate) ?? intent.doubt ??
      (doubted && before ? "The vendor's CLI requests approval for this call." : undefined);
    const decision = doubt && policy().tier !== "full-auto" ? { outcome: "ask", reason: doubt } as const : undefined;
    await gate.admit({ access, preview: () => this.#preview(call, access, shown) }, decision);
    const overBudget = before ? undefined : await quotas.spend(shown.name, access, { user, signal });
    if (overBudget) gate.refuse("rate_limited", "quota", overBudget);
    this.#admitted.set(call.id, { access, isVouchedFor });
  }

  /** kolk's own searches leave out denied files, but a vendor CLI's searches cannot be filtered. */
  async #refuseUnfiltered(
    { name }: ToolCall,
    { access, sweeps = [], isOpaque }: CallIntent,
    gate: PermissionGate,
  ): Promise<void> {
    const policy = this.deps.policy();
    if (isOpaque && policy.plan) gate.refuse("blocked", "plan", "This turn is for planning, so it may only read.");
    const rule = policy.rules.find(({ effect, tool }) => effect === "deny" && (isOpaque || sweeps.includes(tool)));
    if (rule && !(access.kind === "read" && tryOrUndefined(() => Deno.statSync(access.path))?.isFile)) {
      gate.refuse(
        "blocked",
        rule.text,
        `This tool cannot enforce the rule \`${rule.text}\`. Name single files or pages.`,
      );
    }
    if (name !== "grep" || access.kind !== "read") return;
    const verdict = await judge("bash", { kind: "command", command: `grep -r . ${quoteWord(access.path)}` }, policy);
    if (verdict.rule.startsWith("floor:")) gate.refuse("blocked", verdict.rule, verdict.reason);
  }

  /** Returns why approval is needed if the call would reveal a secret file. In full-auto, the call is refused. */
  async #doubtAboutSecrets(call: ToolCall, access: Access, gate: PermissionGate): Promise<string | undefined> {
    const { resolver, secretFiles } = this.deps;
    const policy = this.deps.policy();
    // A call may also name one that is not searched for, such as another project's.
    const words = access.kind === "command" ? access.command.split(/[\s"'`=<>|;&()]+/).filter(isSecretFile) : [];
    const named = "path" in access ? [access.path] : words.map((word) => absolutePath(word, policy.places));
    const files = guardedFiles([...secretFiles(), ...named], policy);
    const { paths = [], isIncidental } = await exposureOf(call, access, files, policy) ?? {};
    const [first] = paths;
    if (!first) return undefined;
    const { outcome } = await judge(call.name, access, policy);
    if (outcome === "deny") return undefined;
    const fact = `This would show the secrets in ${paths.map(resolver.show).join(", ")} to the vendor's model.`;
    if (isIncidental && outcome === "allow") {
      const names = [...new Set(paths.map((path) => basename(path)))];
      const way = call.name === "grep"
        ? `with ${JSON.stringify(names.map((name) => `!${name}`).join(" "))} at the end of glob`
        : `without them, as with ${names.map((name) => `--exclude=${quoteWord(name)}`).join(" ")}`;
      gate.refuse("blocked", "secret", `${fact} Call it again ${way}, or name a narrower path.`);
    }
    const { root } = policy.places;
    const rule = `read(${literalPath(isWithin(root, first) ? relative(root, first) : first)})`;
    const reason = `${fact} The user can permit that with --allow ${quoteWord(rule)}.`;
    return policy.tier === "full-auto" ? gate.refuse("blocked", "secret", `${reason} Continue without it.`) : reason;
  }

  /** The output of its commands is masked, and a mask must not come back in place of the real value. */
  #refuseMasks({ args }: ToolCall, access: Access): void {
    const { resolver, scrub } = this.deps;
    if (access.kind === "command") refuseMaskInCommand(access.command);
    if (access.kind !== "write") return;
    const { before = "", after = "" } = changeOf(args, access.path);
    refuseWrittenMask(resolver.show(access.path), before, after, scrubberForFile(scrub, access.path));
  }

  async #preview({ args }: ToolCall, access: Access, shown: OpenCall): Promise<View> {
    const { resolver, scrub } = this.deps;
    const plain = (text: string): View => ({ kind: "text", text: scrub(text) });
    const subject = subjectOf(access);
    if (subject !== undefined && access.kind !== "write") return plain(subject);
    if (access.kind === "write") {
      const { before, after } = changeOf(args, access.path);
      const { maskedDiff } = await import("../../tools/files/masked_diff.ts");
      if (after !== undefined) {
        return maskedDiff(resolver.show(access.path), before, after, (text) => scrub(text, access.path));
      }
    }
    return plain(JSON.stringify(shown.args, null, 2));
  }
}

/** `claude` saves long output under its own folder for the project, and tells its model to read it there. */
function withSavedOutput(policy: Policy): Policy {
  const { env, home, cwd, realPath } = policy.places;
  const folder = join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "projects", cwd.replace(/[^a-z\d]/gi, "-"));
  const rule = parseRule(`allow read(${literalPath(realPath(folder))}/*/tool-results/**)`, "session");
  return { ...policy, rules: [rule, ...policy.rules] };
}

function changeOf(args: ToolCall["args"], path: string): { before: string | undefined; after: string | undefined } {
  const info = tryOrUndefined(() => Deno.statSync(path));
  const isReadable = info?.isFile && info.size < PREVIEWED_BYTES;
  const before = isReadable ? tryOrUndefined(() => Deno.readTextFileSync(path)) : undefined;
  return { before, after: info && before === undefined ? undefined : textAfter(args, before ?? "") };
}

/** Undefined where the arguments do not tell. */
function textAfter({ content, old, new: fresh, replace_all }: ToolCall["args"], before: string): string | undefined {
  if (typeof old !== "string" || typeof fresh !== "string") return typeof content === "string" ? content : undefined;
  if (!before.includes(old)) return undefined;
  return replace_all ? before.replaceAll(old, () => fresh) : before.replace(old, () => fresh);
}

/** What a vendor CLI's call is about to do, in the terms of kolk's permissions. */
interface CallIntent {
  access: Access;
  /** The tools whose deny rules the call could bypass, because kolk cannot filter its results. */
  sweeps?: readonly string[];
  /** Why the call needs approval in the tiers that ask, although its access would be allowed. */
  doubt?: string;
  /** kolk cannot tell what the call does. */
  isOpaque?: boolean;
}

function intentOf({ name, args }: ToolCall, resolver: PathResolver): CallIntent {
  const given = (key: string): string => {
    const value = args[key];
    if (typeof value === "string" && value) return value;
    throw new KolkError(`Missing argument "${key}". Call the tool again with it.`);
  };
  const searched = (): string => resolver.resolve(args.path ? given("path") : ".");
  switch (name) {
    case "bash":
      return { access: { kind: "command", command: given("command") } };
    case "read":
      return { access: { kind: "read", path: resolver.resolve(given("path")) } };
    case "write":
    case "edit":
      return { access: { kind: "write", path: resolver.resolve(given("path")) } };
    case "grep":
      return { access: { kind: "read", path: searched() }, sweeps: ["read", "grep"] };
    case "glob": {
      const { base } = splitPattern(given("pattern"));
      const path = resolver.resolve(isAbsolute(base) || base.startsWith("~") ? base : `${searched()}/${base}`);
      return { access: { kind: "read", path }, sweeps: ["read", "glob"] };
    }
    case "fetch":
      if (!URL.canParse(given("url"))) throw new KolkError("Invalid URL. Call the tool again with a full URL.");
      return { access: { kind: "network", url: given("url") } };
    case "web_search":
      return { access: { kind: "none" }, sweeps: ["fetch"], doubt: "This searches the web." };
    case "subagent":
      // Each of its calls is judged by itself.
      if (args.isolation) {
        throw new KolkError("A subagent has to work in this folder. Call it again without isolation.");
      }
      return { access: { kind: "none" } };
    default:
      return { access: { kind: "none" }, doubt: "kolk cannot tell what this tool does.", isOpaque: true };
  }
}
