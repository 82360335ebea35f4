// Stands in for `claude` or `codex`. It follows a script in the home folder, and logs there what it is given.
import { createInterface } from "node:readline";
import process from "node:process";

export type Step =
  /** Written as it is. */
  | { frame: unknown }
  | { line: string }
  | { stderr: string }
  | { sh: string }
  | { exit: number }
  /** Until the file is there. */
  | { waitFor: string }
  /** Until an interrupt, which a `deaf` one ignores. */
  | { hang: "listening" | "deaf" }
  /** Only claude: `sh` runs if kolk allows the call. With `asks` it also wants an approval of its own. */
  | { tool: string; input: Record<string, unknown>; run?: string; asks?: boolean; parent?: string };

export interface Script {
  signIn: "plan" | "key" | "none";
  models: unknown[];
  turns: Step[][];
  greeting?: Record<string, unknown>;
  keySource?: string;
  /** It knows no thread. */
  forgets?: boolean;
}

export type Entry =
  | { kind: "start"; args: string[]; env: Record<string, string>; pid: number; cwd: string }
  | { kind: "prompt"; text: string; images: number }
  | { kind: "interrupt" };

const [name, ...args] = Deno.args;
const base = `${Deno.env.get("HOME")}/${name}`;
const script = (): Script => JSON.parse(Deno.readTextFileSync(`${base}.json`));
const log = (entry: Entry) => Deno.writeTextFileSync(`${base}.log`, `${JSON.stringify(entry)}\n`, { append: true });
const say = (frame: unknown) => console.log(JSON.stringify(frame));
const after = (flag: string) => args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined;
const sh = (command: string) =>
  new TextDecoder().decode(new Deno.Command("/bin/sh", { args: ["-c", command] }).outputSync().stdout);
const replies = new Map<string, (response: Record<string, Record<string, string> & string>) => void>();
let interrupted = Promise.withResolvers<void>();

function quit(code: number, stderr: string): never {
  console.error(stderr);
  Deno.exit(code);
}

function ask(request: unknown) {
  const request_id = crypto.randomUUID();
  say({ type: "control_request", request_id, request });
  return new Promise<Record<string, Record<string, string> & string>>((resolve) => replies.set(request_id, resolve));
}

async function useTool({ tool, input, run, asks, parent }: Extract<Step, { tool: string }>, isHooked: boolean) {
  const [id, parent_tool_use_id] = [`toolu_${crypto.randomUUID()}`, parent ?? null];
  say({ type: "assistant", parent_tool_use_id, message: { content: [{ type: "tool_use", id, name: tool, input }] } });
  const hook = { subtype: "hook_callback", input: { tool_name: tool, tool_input: input, tool_use_id: id } };
  let allowed = !isHooked || (await ask(hook)).hookSpecificOutput?.permissionDecision === "allow";
  if (allowed && asks) {
    allowed = (await ask({ subtype: "can_use_tool", tool_name: tool, input, tool_use_id: id })).behavior === "allow";
  }
  const content = allowed ? [{ type: "text", text: sh(run ?? "true") }] : "denied";
  const result = { type: "tool_result", tool_use_id: id, content, is_error: !allowed };
  say({ type: "user", parent_tool_use_id, message: { content: [result] } });
}

async function play(text: string, images: number, isHooked = false) {
  const before = Deno.readTextFileSync(`${base}.log`).match(/^\{"kind":"prompt"/gm)?.length ?? 0;
  log({ kind: "prompt", text, images });
  for (const step of script().turns[before] ?? quit(9, "the script has ended")) {
    if ("frame" in step) say(step.frame);
    if ("line" in step) console.log(step.line);
    if ("stderr" in step) console.error(step.stderr);
    if ("sh" in step) sh(step.sh);
    if ("exit" in step) Deno.exit(step.exit);
    if ("waitFor" in step) sh(`until [ -e ${step.waitFor} ] || ! kill -0 $PPID; do sleep 0.02; done`);
    if ("tool" in step) await useTool(step, isHooked);
    if (!("hang" in step)) continue;
    const alive = setInterval(() => {}, 1000);
    await (step.hang === "deaf" ? new Promise(() => {}) : interrupted.promise);
    clearInterval(alive);
    interrupted = Promise.withResolvers();
  }
}

function logIn() {
  console.log(`${Deno.stdin.isTerminal() ? "on a terminal" : "on a pipe"}, the code please:`);
  const typed = new Uint8Array(100);
  const code = new TextDecoder().decode(typed.subarray(0, Deno.stdin.readSync(typed) ?? 0));
  if (code !== "sesame\n") quit(5, "wrong code");
  Deno.writeTextFileSync(`${base}.json`, JSON.stringify({ ...script(), signIn: "plan" }));
}

async function claude() {
  const { signIn, models, greeting, forgets } = script();
  if (args.join(" ") === "auth login") return logIn();
  if (args.join(" ") === "auth status") {
    const authMethod = { plan: "claude.ai", key: "api_key", none: "none" }[signIn];
    console.log(JSON.stringify({ loggedIn: signIn !== "none", authMethod, subscriptionType: "max" }, null, 2));
    Deno.exit(signIn === "none" ? 1 : 0);
  }
  if (!args.includes("--verbose")) quit(1, "stream-json needs --verbose");
  const session_id = after("--resume") ?? after("--session-id");
  if (forgets && after("--resume")) {
    const errors = [`No conversation found with session ID: ${session_id}`];
    say({ type: "result", subtype: "error_during_execution", is_error: true, errors });
    Deno.exit(1);
  }
  let isHooked = false;
  for await (const line of createInterface({ input: process.stdin })) {
    const { type, request, request_id, response, message } = JSON.parse(line);
    if (type === "control_response") replies.get(response.request_id)?.(response.response);
    if (request?.subtype === "initialize") {
      isHooked = Boolean(request.hooks?.PreToolUse);
      const response = { models, hooks_applied: isHooked, ...greeting };
      say({ type: "control_response", response: { subtype: "success", request_id, response } });
    }
    if (request?.subtype === "interrupt") {
      log({ kind: "interrupt" });
      interrupted.resolve();
    }
    if (type !== "user") continue;
    say({ type: "system", subtype: "init", session_id, apiKeySource: script().keySource ?? "none" });
    const isText = typeof message.content === "string";
    void play(
      isText ? message.content : message.content.at(-1).text,
      isText ? 0 : message.content.length - 1,
      isHooked,
    );
  }
  Deno.exit();
}

async function codex() {
  const { signIn, models, forgets } = script();
  if (args.join(" ") === "login") return logIn();
  if (args.join(" ") === "debug models") return say({ models });
  if (args.join(" ") === "login status") {
    const words = { plan: "Logged in using ChatGPT", key: "Logged in using an API key", none: "Not logged in" };
    quit(signIn === "none" ? 1 : 0, `WARNING: something else\n${words[signIn]}`);
  }
  const late = after("resume") ? args.slice(args.indexOf("resume") + 2) : [];
  if (late.some((arg) => !arg.startsWith("--image="))) quit(2, `unexpected argument '${late[0]}'`);
  if (forgets && after("resume")) quit(1, "Error: thread/resume failed: no rollout found for thread id");
  const text = await new Response(Deno.stdin.readable).text();
  Deno.addSignalListener("SIGINT", () => (log({ kind: "interrupt" }), Deno.exit(1)));
  say({ type: "thread.started", thread_id: after("resume") ?? crypto.randomUUID() });
  await play(text, args.filter((arg) => arg.startsWith("--image=") && Deno.statSync(arg.slice(8)).size).length);
  Deno.exit();
}

log({ kind: "start", args, env: Deno.env.toObject(), pid: Deno.pid, cwd: Deno.cwd() });
await (name === "claude" ? claude() : codex());
