import { asKolkError } from "../../protocol/errors.ts";
import type { SessionEvent } from "../../protocol/events.ts";
import { emptyOutcome } from "../../protocol/outcome.ts";
import type { Chat } from "../../session/serving/session_service.ts";
import { whyNotCreate } from "../access/permissions.ts";
import { eventsIn } from "../frames.ts";
import { forbid, HttpError } from "./http_error.ts";
import type { AuthorizedRequest } from "./request_context.ts";
import { JSON_TYPE, type Route, SSE_TYPE } from "./route.ts";
import { type ChatEvent, chatEvent, chatRequest, chatResult } from "./schemas.ts";
import { streamed } from "./streaming.ts";

const ERRORS = { 404: "The session does not exist", 409: "A turn is running, or another kolk has the session open" };

export const CHAT_ROUTES: readonly Route[] = [{
  method: "POST",
  path: "/chat",
  summary: "Run one prompt to completion, in a new session unless one is given. Calls that need approval are refused",
  body: chatRequest,
  responses: { [JSON_TYPE]: chatResult },
  errors: ERRORS,
  async handle(request): Promise<Response> {
    const { session, answer, isNew } = await begin(request);
    const { outcome, isBadUsage } = await answer;
    if (isBadUsage && isNew) await request.server.service.discard(session);
    if (isBadUsage) throw new HttpError(400, outcome.reason ?? "");
    return request.c.json({ session, ...outcome });
  },
}, {
  method: "POST",
  path: "/chat/stream",
  summary: "The same as POST /chat, but streamed",
  body: chatRequest,
  responses: { [SSE_TYPE]: chatEvent },
  errors: ERRORS,
  async handle(request): Promise<Response> {
    const { session, after, answer } = await begin(request);
    const ending = answer.then(({ outcome }) => outcome, (error) => emptyOutcome("failed", asKolkError(error).message));
    async function* pieces(): AsyncGenerator<string> {
      yield asSse({ type: "thinking", session, text: "" });
      for await (const frames of request.server.service.feeds.follow(session, { after, until: ending })) {
        yield eventsIn(frames).flatMap((event) => toChatEvent(event) ?? []).map(asSse).join("");
      }
      const result = { session, ...await ending };
      yield asSse(
        result.status === "failed"
          ? { type: "error", message: result.reason ?? "", ...result }
          : { type: "done", ...result },
      );
    }
    return streamed(request, SSE_TYPE, pieces());
  },
}];

async function begin(request: AuthorizedRequest): Promise<Chat & { isNew: boolean }> {
  const { message, ...named } = await request.json(chatRequest);
  const session = named.session ?? named.sessionId ?? named.session_id;
  const id = typeof session === "string" ? request.session(session) : undefined;
  forbid(id ? request.whyNotSteer(id) : whyNotCreate(request.caller));
  return { ...await request.server.service.chat(id, message, request.sender), isNew: id === undefined };
}

function toChatEvent({ type, data, session }: SessionEvent): ChatEvent | undefined {
  switch (type) {
    case "reasoning.delta":
      return { type: "thinking", session, text: data.text };
    case "message.delta":
      return { type: "chunk", text: data.text };
    case "message.discarded":
      return { type: "clear_streaming", reason: data.reason };
    case "tool.requested":
      return { type: "tool", status: "requested", ...data };
    case "tool.finished":
      return { type: "tool", status: data.status, id: data.id, name: data.name, output: data.output };
    case "warning":
    case "provider.limit":
      return { type: "warning", message: data.message };
  }
}

/** The type is repeated in the data for clients that read only `data:` lines. */
function asSse(event: ChatEvent): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}
