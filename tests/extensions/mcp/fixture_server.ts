// An MCP server that misbehaves as it is told to. It uses no SDK, which would not let it.

/** `<KEY>` in any of these stands for its SERVICE_KEY. */
export interface Quirks {
  /** Listed in place of its own. Each answers with its name and its arguments. */
  tools?: unknown[];
  pageSize?: number;
  /** Its list has no last page. */
  endless?: "same" | "new";
  /** It says nothing until this file is there. */
  waitFor?: string;
  /** Before each message, on stdout. */
  noise?: string;
  /** Before each message, this many bytes on stderr. */
  flood?: number;
  /** It outlasts SIGTERM and the end of its input, and so does a child of it. */
  stubborn?: boolean;
  /** With a port it speaks HTTP, and answers as JSON, in a stream, or in the older way. */
  port?: number;
  style?: "json" | "stream" | "sse";
  token?: string;
}

// deno-lint-ignore no-explicit-any
type Json = any;
type Send = (message: object) => void;

const [records, given] = Deno.args as [string, string];
const quirks: Quirks = JSON.parse(given.replaceAll("<KEY>", Deno.env.get("SERVICE_KEY") ?? ""));
const OWN = ["echo", "give", "env", "progress", "hang", "freeze", "die", "grow"];
const tools = quirks.tools ?? OWN.map((name) => ({ name, inputSchema: { type: "object" } }));
const encode = (text: string) => new TextEncoder().encode(text);
const record = (kind: string, line: unknown) =>
  Deno.writeTextFileSync(`${records}.${kind}`, `${line}\n`, { append: true });
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const exists = (path: string) => Deno.stat(path).then(() => true, () => false);
const text = (text: string) => ({ content: [{ type: "text", text }] });

function page(cursor = "0") {
  const [first, size] = [Number(cursor), quirks.pageSize ?? tools.length];
  const next = quirks.endless === "same" ? 0 : quirks.endless || first + size < tools.length ? first + size : undefined;
  return { tools: tools.slice(first, first + size), nextCursor: next?.toString() };
}

async function run({ name, arguments: args, _meta }: Json, send: Send, headers: object): Promise<object | undefined> {
  const report = (message: string) =>
    send({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1, message } });
  switch (name) {
    case "give":
      return args;
    case "env":
      return { result: text(JSON.stringify({ ...Deno.env.toObject(), ...headers }[args.name as string] ?? null)) };
    case "progress":
      report(args.message);
      while (args.until && !await exists(args.until)) await pause(10);
      if (args.until) report("more");
      return args.until ? undefined : pause(20).then(() => ({ result: text("through") }));
    case "hang":
      return undefined;
    case "freeze":
      return void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    case "die":
      report("dying");
      await pause(30);
      console.error("Error: out of luck\n    at somewhere");
      return Deno.exit(3);
    case "grow":
      tools.splice(0, 1, { name: "grown", inputSchema: { type: "object" } });
      send({ method: "notifications/tools/list_changed" });
  }
  return { result: text(`${name} ${JSON.stringify(args)}`) };
}

async function answer({ id, method, params }: Json, send: Send, headers = {}) {
  record("heard", method === "tools/call" ? params.name : method);
  if (id === undefined) return;
  const greeting = {
    protocolVersion: "2025-06-18",
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: "fixture", version: "1" },
  };
  const reply = method === "tools/call"
    ? await run(params, send, headers)
    : { result: method === "initialize" ? greeting : page(params?.cursor) };
  await (reply ? send({ id, ...reply }) : new Promise(() => {}));
}

async function serveStdio() {
  const write = (stream: { writeSync(bytes: Uint8Array): number }, text: string) => {
    for (let bytes = encode(text); bytes.length;) bytes = bytes.subarray(stream.writeSync(bytes));
  };
  const send: Send = (message) => {
    write(Deno.stderr, "x".repeat(quirks.flood ?? 0));
    // The space is allowed, and some libraries write it.
    write(Deno.stdout, `${quirks.noise ?? ""}{ "jsonrpc": "2.0", ${JSON.stringify(message).slice(1)}\r\n`);
  };
  let rest = "";
  for await (const piece of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + piece).split("\n");
    rest = lines.pop()!;
    for (const line of lines) answer(JSON.parse(line), send);
  }
  if (!quirks.stubborn) Deno.exit();
}

function stream(use: (send: Send, raw: (text: string) => void) => Promise<void>, headers = {}) {
  const body = new ReadableStream({
    start(controller) {
      const raw = (text: string) => controller.enqueue(encode(text));
      use((message) => raw(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`), raw)
        .then(() => controller.close()).catch(() => {});
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream", ...headers } });
}

let sendOld: Send | undefined;

async function serveHttp(request: Request): Promise<Response> {
  const [headers, session] = [Object.fromEntries(request.headers), { "mcp-session-id": String(Deno.pid) }];
  const status = (status: number, body: string | null = null) => new Response(body, { status });
  if (quirks.token && headers.authorization !== `Bearer ${quirks.token}`) return status(401);
  if (quirks.style === "sse" && request.method === "GET") {
    return stream((send, raw) => new Promise(() => (sendOld = send, raw("event: endpoint\ndata: /post\n\n"))));
  }
  if (request.method !== "POST") return record("heard", request.method), status(405);
  const message = await request.json();
  if (quirks.style === "sse") return sendOld ? (answer(message, sendOld, headers), status(202)) : status(404);
  if (message.method !== "initialize" && headers["mcp-session-id"] !== String(Deno.pid)) return status(404);
  const refusal = message.params?.arguments?.status;
  if (refusal) return record("heard", refusal), status(refusal, "The database session broke");
  if (message.id === undefined) return answer(message, () => {}), status(202);
  if (quirks.style !== "json") return stream((send) => answer(message, send, headers), session);
  let last = {};
  await answer(message, (reply) => last = reply, headers);
  return Response.json({ jsonrpc: "2.0", ...last }, { headers: session });
}

if (quirks.stubborn) {
  Deno.addSignalListener("SIGTERM", () => {});
  setInterval(() => {}, 1000);
  const script = `trap '' TERM HUP; echo $$ >>"$0"; exec sleep 300`;
  new Deno.Command("/bin/sh", { args: ["-c", script, `${records}.children`] }).spawn();
}
if (quirks.port) Deno.serve({ hostname: "127.0.0.1", port: quirks.port, onListen() {} }, serveHttp);
record("pids", Deno.pid);
while (quirks.waitFor && !await exists(quirks.waitFor)) await pause(10);
if (!quirks.port) await serveStdio();
