import { isAbsolute, normalize, realPath, relative, resolve } from "../../platform/paths.ts";
import type { EventData } from "../../protocol/events.ts";
import type { Arguments, ToolCall } from "../../protocol/messages.ts";
import type { VendorCall, VendorResult } from "../../providers/vendors/vendor.ts";
import { LineScrubber, type Scrub } from "../../safety/scrubber.ts";
import { clip } from "../../tools/output.ts";
import { summarizeCall } from "../../tools/pipeline/call_summary.ts";
import { newCallId } from "../../tools/pipeline/repair.ts";
import type { PathResolver } from "../../tools/tool.ts";
import { LineSplitter } from "../../util/streams.ts";
import { oneLine } from "../../util/text.ts";
import { isRecord } from "../../util/validate.ts";
import type { ExecutedCall } from "../call_runner.ts";
import type { Turn } from "../turn.ts";

export interface EventMapperDeps {
  scrub: Scrub;
  resolver: PathResolver;
  model: string;
}

/** A call that has no result yet, as kolk shows and stores it. */
export interface OpenCall extends ToolCall {
  summary: string;
  nested: boolean;
  /** What the model wrote before it. */
  lead: string;
  since: number;
  isStarted: boolean;
  /** Why kolk refused it. */
  refusal?: string;
}

/** Results are clipped because a smaller model may have to continue from this history. */
const RESULT_BYTES = 16_000;
const LONGEST_TOOL_NAME = 64;

/** Converts a vendor CLI's output during one exchange into scrubbed events and history. */
export class VendorEventMapper {
  /** The calls that the CLI refused because it could not ask for approval. */
  readonly unapproved: string[] = [];
  /** Relative to the project: what the calls are known to have changed. */
  readonly changed = new Set<string>();
  /** These have no exit codes. A command's changes are known only at the end, so no run can replace the check. */
  readonly ran: ExecutedCall[] = [];
  calls = 0;
  readonly #open = new Map<string, OpenCall>();
  readonly #streams: Record<"text" | "reasoning", ScrubbedStream>;
  /** The texts that the history does not have yet. */
  readonly #unstored: string[] = [];
  /** The newest text, until it is known whether a call follows. */
  #unsettled: string | undefined;

  constructor(private readonly turn: Turn, private readonly deps: EventMapperDeps) {
    this.#streams = {
      text: new ScrubbedStream(deps.scrub, (text) => turn.emit("message.delta", { text })),
      reasoning: new ScrubbedStream(deps.scrub, (text) => turn.emit("reasoning.delta", { text })),
    };
  }

  delta(kind: "text" | "reasoning", text: string): void {
    if (kind === "text") this.#streams.reasoning.end();
    if (kind === "text") this.#settle(0);
    this.#streams[kind].add(text);
  }

  text(whole: string): void {
    const stream = this.#streams.text;
    if (!whole.startsWith(stream.received)) {
      stream.end();
      this.turn.emit("message.discarded", { reason: "the reply was restarted" });
    }
    this.delta("text", whole.slice(stream.received.length));
    stream.end();
    if (whole.trim()) this.#unstored.push(this.#unsettled = this.deps.scrub(whole));
  }

  /** The CLI may report a call more than once. */
  call({ id: theirs, name: given, args: raw, nested = false }: VendorCall): OpenCall {
    const known = this.#open.get(theirs);
    if (known) return known;
    this.#streams.reasoning.end();
    this.#settle(1);
    // Their ids repeat from turn to turn, and some servers take only plain names.
    const [id, name] = [newCallId(), given.replace(/[^\w-]/g, "_").slice(0, LONGEST_TOOL_NAME)];
    const args = scrubbed(this.#withOwnPaths(raw), this.deps.scrub) as Arguments;
    const summary = Array.isArray(args.paths)
      ? oneLine(`${name} ${args.paths.join(", ")}`, 160)
      : summarizeCall({ name, args });
    const lead = nested ? "" : this.#unstored.splice(0).join("\n\n");
    const call = { id, name, args, summary, nested, lead, since: performance.now(), isStarted: false };
    this.#open.set(theirs, call);
    this.calls++;
    this.turn.emit("tool.requested", { id, name, args, summary });
    return call;
  }

  start(call: OpenCall): void {
    if (call.isStarted) return;
    call.isStarted = true;
    // The time before this was spent waiting for approval.
    call.since = performance.now();
    this.turn.emit("tool.started", { id: call.id });
  }

  /** `written` is the file that the call was allowed to change. */
  result({ id, text, status, exitCode, paths }: VendorResult, written: string | undefined): void {
    const call = this.#open.get(id);
    if (!call) return;
    this.#open.delete(id);
    if (status === "unapproved") this.unapproved.push(call.summary);
    if (call.refusal) return this.#finish(call, "refused", call.refusal);
    if (status === "failed" && this.turn.signal.aborted) return this.#cancel(call);
    const changed = status === "ok" ? paths ?? (written ? [written] : []) : [];
    this.#finish(call, status === "unapproved" ? "refused" : status, text, changed, exitCode);
  }

  /** Leaves nothing open, however the exchange has ended. */
  end(): void {
    const { text, reasoning } = this.#streams;
    reasoning.end();
    if (text.received) this.text(text.received);
    for (const call of this.#open.values()) this.#cancel(call);
    this.#open.clear();
    this.#settle(0);
    if (this.#unstored.length) this.#store(this.#unstored.splice(0).join("\n\n"), []);
  }

  #settle(calls: number): void {
    if (this.#unsettled !== undefined) this.turn.emit("message.completed", { text: this.#unsettled, calls });
    this.#unsettled = undefined;
  }

  #cancel(call: OpenCall): void {
    this.#finish(call, "cancelled", "Interrupted before it finished. It may have run in part.");
  }

  /** A call is stored together with its result, because results come in any order. */
  #finish(
    { id, name, args, nested, lead, since }: OpenCall,
    status: EventData<"tool.finished">["status"],
    output: string,
    paths: readonly string[] = [],
    exitCode?: number,
  ): void {
    const { turn: { id: turn, history, emit, log }, deps: { scrub, resolver: { workspace } } } = this;
    const text = clip(scrub(output), RESULT_BYTES) || "(no output)";
    const changed = paths.map((path) => relative(workspace.root, realPath(resolve(workspace.cwd, path))));
    const [ok, durationMs] = [status === "ok", Math.round(performance.now() - since)];
    changed.forEach((path) => this.changed.add(path));
    emit("tool.finished", { id, name, status, output: text, changed, exit_code: exitCode, duration_ms: durationMs });
    log("tool_call", { iteration: 0, name, success: ok, status, durationMs });
    this.ran.push({ name, args, text, ok, status: exitCode ? "failed" : status, changed });
    if (nested) return;
    this.#store(lead, [{ id, name, args }]);
    history.append(turn, { role: "tool", callId: id, name, text, ok, status, changed });
  }

  #store(text: string, calls: ToolCall[]): void {
    this.turn.history.append(this.turn.id, { role: "assistant", text, calls, model: this.deps.model });
  }

  #withOwnPaths(args: Arguments): Arguments {
    const { resolver } = this.deps;
    const shown = (path: unknown): unknown =>
      typeof path === "string" && isAbsolute(path) ? resolver.show(normalize(path)) : path;
    return {
      ...args,
      ..."path" in args && { path: shown(args.path) },
      ...Array.isArray(args.paths) && { paths: args.paths.map(shown) },
    };
  }
}

function scrubbed(value: unknown, scrub: Scrub): unknown {
  if (typeof value === "string") return scrub(value);
  if (Array.isArray(value)) return value.map((inner) => scrubbed(inner, scrub));
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, scrubbed(inner, scrub)]))
    : value;
}

/** Scrubs streamed text a line at a time, because a secret can be split across two chunks. */
class ScrubbedStream {
  /** All that was added since the last `end`, as it came. */
  received = "";
  #lines = new LineSplitter();
  #scrubbing: LineScrubber;

  constructor(private readonly scrub: Scrub, private readonly show: (text: string) => void) {
    this.#scrubbing = new LineScrubber(scrub);
  }

  add(text: string): void {
    this.received += text;
    const lines = this.#lines.add(text);
    if (lines.length) this.show(`${this.#scrubbing.take(lines).join("\n")}\n`);
  }

  end(): void {
    const { unfinished } = this.#lines;
    if (unfinished) this.show(this.#scrubbing.take([unfinished]).join(""));
    this.received = this.#lines.unfinished = "";
    this.#scrubbing = new LineScrubber(this.scrub);
  }
}
