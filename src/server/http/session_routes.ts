import * as z from "zod/mini";
import { sessionCommand } from "../../protocol/commands.ts";
import { sessionEvent } from "../../protocol/schema.ts";
import { sessionSummary, storedMessage } from "../../protocol/overview.ts";
import type { Frame } from "../../session/service/feed.ts";
import { whyNotCreate } from "../access/rights.ts";
import { asLines } from "../frames.ts";
import { type AuthorizedRequest, checked } from "./request_context.ts";
import { forbid, HttpError } from "./http_error.ts";
import { JSON_TYPE, NDJSON_TYPE, type Route, SSE_TYPE } from "./route.ts";
import { accepted, eventsQuery, newSession } from "./schemas.ts";
import { streamed } from "./streaming.ts";

export const SESSION_ROUTES: readonly Route[] = [{
  method: "GET",
  path: "/sessions",
  summary: "Every session on this machine, newest first",
  gives: { [JSON_TYPE]: z.array(sessionSummary) },
  handle: async ({ c, site }) => c.json(await site.service.archive.all()),
}, {
  method: "POST",
  path: "/sessions",
  summary: "Start a session in the server's directory",
  body: newSession,
  status: 201,
  gives: { [JSON_TYPE]: sessionSummary },
  async handle(exchange): Promise<Response> {
    const { c, caller, site: { service } } = exchange;
    forbid(whyNotCreate(caller));
    const { id } = await service.open(undefined, (await exchange.json(newSession)).title);
    return c.json(await service.archive.summary(id), 201, { location: `/sessions/${id}` });
  },
}, {
  method: "GET",
  path: "/sessions/:id",
  summary: "One session",
  gives: { [JSON_TYPE]: sessionSummary },
  handle: async (exchange) => exchange.c.json(await exchange.site.service.archive.summary(exchange.session())),
}, {
  method: "GET",
  path: "/sessions/:id/messages",
  summary: "A session's conversation, oldest first, also what was compacted",
  gives: { [JSON_TYPE]: z.array(storedMessage) },
  handle: (exchange) => exchange.c.json(exchange.site.service.archive.messages(exchange.session())),
}, {
  method: "GET",
  path: "/sessions/:id/events",
  summary: "A session's events: those after Last-Event-ID, or all that are stored, and then each new one",
  query: eventsQuery,
  gives: { [SSE_TYPE]: sessionEvent, [NDJSON_TYPE]: sessionEvent },
  handle: events,
}, {
  method: "POST",
  path: "/sessions/:id/commands",
  summary: "Send a command. What comes of it is told by events",
  body: sessionCommand,
  status: 202,
  gives: { [JSON_TYPE]: accepted },
  refusals: { 409: "A turn is running, or nothing waits under that id" },
  async handle(exchange): Promise<Response> {
    const session = exchange.session();
    forbid(exchange.whyNotSteer(session));
    await exchange.post(session, await exchange.json(sessionCommand));
    return exchange.c.json({ accepted: true }, 202);
  },
}];

function events(exchange: AuthorizedRequest): Response {
  const { c: { req }, site: { service } } = exchange;
  const session = exchange.session();
  // A browser that connects again keeps its first address, so the header is the newer of the two.
  const query = checked(eventsQuery, { ...req.query(), after: req.header("last-event-id") || req.query("after") });
  const [after, newest] = [Number(query.after ?? 0), service.archive.lastSeq(session)];
  if (after > newest) {
    throw new HttpError(400, `This session has no event ${after}; its newest is ${newest}. Ask from there, or from 0.`);
  }
  const isNdjson = query.format ? query.format === "ndjson" : /nd-?json|jsonl/i.test(req.header("accept") ?? "");
  const feed = service.feeds.follow(session, {
    after,
    until: query.follow === "false" ? Promise.resolve() : undefined,
  });
  async function* pieces(): AsyncGenerator<string> {
    for await (const frames of feed) yield isNdjson ? asLines(frames) : frames.map(asSse).join("");
  }
  return streamed(exchange, isNdjson ? NDJSON_TYPE : SSE_TYPE, pieces());
}

/** With no event name, so that an EventSource hands every type to `onmessage`. */
function asSse({ seq, text }: Frame): string {
  return `id: ${seq}\ndata: ${text}\n\n`;
}
