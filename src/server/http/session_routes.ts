import * as z from "zod/mini";
import { sessionCommand } from "../../protocol/commands.ts";
import { sessionEvent } from "../../protocol/json_schema.ts";
import { sessionSummary, storedMessage } from "../../protocol/session_summary.ts";
import type { Frame } from "../../session/serving/event_feeds.ts";
import { whyNotCreate } from "../access/permissions.ts";
import { asLines } from "../frames.ts";
import { forbid, HttpError } from "./http_error.ts";
import { type AuthorizedRequest, parseOrReject } from "./request_context.ts";
import { JSON_TYPE, NDJSON_TYPE, type Route, SSE_TYPE } from "./route.ts";
import { accepted, eventsQuery, newSession } from "./schemas.ts";
import { streamed } from "./streaming.ts";

export const SESSION_ROUTES: readonly Route[] = [{
  method: "GET",
  path: "/sessions",
  summary: "Every session on this machine, newest first",
  responses: { [JSON_TYPE]: z.array(sessionSummary) },
  handle: async ({ c, server }) => c.json(await server.service.archive.all()),
}, {
  method: "POST",
  path: "/sessions",
  summary: "Start a session in the server's directory",
  body: newSession,
  status: 201,
  responses: { [JSON_TYPE]: sessionSummary },
  async handle(request): Promise<Response> {
    const { c, caller, server: { service } } = request;
    forbid(whyNotCreate(caller));
    const { id } = await service.open(undefined, (await request.json(newSession)).title);
    return c.json(await service.archive.summary(id), 201, { location: `/sessions/${id}` });
  },
}, {
  method: "GET",
  path: "/sessions/:id",
  summary: "One session",
  responses: { [JSON_TYPE]: sessionSummary },
  handle: async (request) => request.c.json(await request.server.service.archive.summary(request.session())),
}, {
  method: "GET",
  path: "/sessions/:id/messages",
  summary: "A session's conversation, oldest first, including compacted messages",
  responses: { [JSON_TYPE]: z.array(storedMessage) },
  handle: (request) => request.c.json(request.server.service.archive.messages(request.session())),
}, {
  method: "GET",
  path: "/sessions/:id/events",
  summary: "A session's events: those after Last-Event-ID, or all that are stored, and then each new one",
  query: eventsQuery,
  responses: { [SSE_TYPE]: sessionEvent, [NDJSON_TYPE]: sessionEvent },
  handle: events,
}, {
  method: "POST",
  path: "/sessions/:id/commands",
  summary: "Send a command. Its results arrive as events",
  body: sessionCommand,
  status: 202,
  responses: { [JSON_TYPE]: accepted },
  errors: { 409: "A turn is running, or no prompt with that id is pending" },
  async handle(request): Promise<Response> {
    const session = request.session();
    forbid(request.whyNotSteer(session));
    await request.post(session, await request.json(sessionCommand));
    return request.c.json({ accepted: true }, 202);
  },
}];

function events(request: AuthorizedRequest): Response {
  const { c: { req }, server: { service } } = request;
  const session = request.session();
  // A reconnecting browser reuses its original URL, so the header is newer than the query.
  const query = parseOrReject(eventsQuery, {
    ...req.query(),
    after: req.header("last-event-id") || req.query("after"),
  });
  const [after, newest] = [Number(query.after ?? 0), service.archive.lastSeq(session)];
  if (after > newest) {
    throw new HttpError(400, `This session has no event ${after}; its newest is ${newest}. Use that id, or 0.`);
  }
  const isNdjson = query.format ? query.format === "ndjson" : /nd-?json|jsonl/i.test(req.header("accept") ?? "");
  const feed = service.feeds.follow(session, {
    after,
    until: query.follow === "false" ? Promise.resolve() : undefined,
  });
  async function* pieces(): AsyncGenerator<string> {
    for await (const frames of feed) yield isNdjson ? asLines(frames) : frames.map(asSse).join("");
  }
  return streamed(request, isNdjson ? NDJSON_TYPE : SSE_TYPE, pieces());
}

/** There is no event name, so that an EventSource passes every type to `onmessage`. */
function asSse({ seq, text }: Frame): string {
  return `id: ${seq}\ndata: ${text}\n\n`;
}
