import assert from "node:assert/strict";
import type { Scratch } from "../../support/scratch.ts";

/** Puts the real program on the PATH, but only where nothing beyond loopback can be reached. */
export function admitRealProgram(s: Scratch): void {
  const outward = Deno.networkInterfaces().filter(({ name }) => name !== "lo");
  assert.deepEqual(outward, [], "Run this through tests/live/vendors_test.ts, which takes the network away.");
  s.env.PATH = `${Deno.env.get("KOLK_LIVE_PROGRAMS")}:${s.env.PATH}`;
}

/** Answers the model requests at `path` in order. Gives their bodies, as they come. */
export function serve(s: Scratch, path: string, replies: (string[] | Response)[]) {
  const requests: string[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (new URL(request.url).pathname !== path || request.method !== "POST") return new Response(null, { status: 404 });
    const reply = replies[requests.push(await request.text()) - 1] ?? new Response("No more", { status: 400 });
    const headers = { "content-type": "text/event-stream" };
    return Array.isArray(reply) ? new Response(reply.join(""), { headers }) : reply;
  });
  s.after(() => server.shutdown());
  return { origin: `http://127.0.0.1:${server.addr.port}`, requests };
}

/** Runs kolk as a process, and gives its JSON result. */
export async function kolk(s: Scratch, ...args: string[]) {
  const { code, stdout, stderr } = await s.kolk("--output-format", "json", ...args);
  assert.ok(stdout, stderr);
  return { ...JSON.parse(stdout), code, stderr };
}
