import type { Context } from "hono";
import * as z from "zod/mini";
import type { SessionCommand } from "../../protocol/commands.ts";
import { asKolkError } from "../../protocol/errors.ts";
import { parseDays } from "../../protocol/usage_report.ts";
import { whyNotCreate } from "../access/permissions.ts";
import { eventsIn } from "../frames.ts";
import { dashboardPage } from "../pages/dashboard.ts";
import { MANIFEST } from "../pages/layout.ts";
import { pairingPage } from "../pages/pairing.ts";
import { sessionPage } from "../pages/session.ts";
import { homePage } from "../pages/session_list.ts";
import { LiveTranscript } from "../pages/transcript/live.ts";
import { forbid, HttpError } from "./http_error.ts";
import type { AuthorizedRequest } from "./request_context.ts";
import { PAGE, type PublicRoute, type Route } from "./route.ts";
import { dashQuery } from "./schemas.ts";
import { streamed } from "./streaming.ts";

const LIST_REFRESH_SECONDS = 5;

const text = z.string();
const promptForm = z.object({ prompt: text });
const actionForm = z.discriminatedUnion("action", [
  z.object({ action: z.literal("stop") }),
  z.object({ action: z.enum(["allow", "keep", "deny"]), id: text, reason: z.optional(text) }),
  z.object({ action: z.literal("answer"), id: text, answer: z.optional(text) }),
]);

export const HOME_ROUTE: PublicRoute = {
  method: "GET",
  path: "/",
  summary: "The pairing page, and for a paired browser, the sessions",
  responses: PAGE,
  async handlePublic(c, { service, now }, known): Promise<Response> {
    if (!known) return c.html(pairingPage({}));
    const { caller } = known;
    const canCreate = service.opensSessions && !whyNotCreate(caller);
    const page = homePage({ sessions: await service.archive.all(), now: now(), caller, canCreate });
    return c.html(page, 200, { refresh: `${LIST_REFRESH_SECONDS}` });
  },
};

export const PAGE_ROUTES: readonly Route[] = [{
  method: "GET",
  path: "/dash",
  summary: "The dashboard",
  query: dashQuery,
  responses: PAGE,
  async handle({ c, server: { service, usage, now } }): Promise<Response> {
    const days = parseDays(c.req.query("days"));
    const [report, sessions] = await Promise.all([usage(days), service.archive.all()]);
    return c.html(dashboardPage({ report, sessions, now: now() }));
  },
}, {
  method: "GET",
  path: "/manifest.webmanifest",
  summary: "The web app manifest",
  responses: { "application/manifest+json": null },
  handle: ({ c }) => c.body(JSON.stringify(MANIFEST), 200, { "content-type": "application/manifest+json" }),
}, {
  method: "POST",
  path: "/new",
  summary: "The form that starts a session",
  status: 303,
  responses: {},
  async handle({ c, caller, server }): Promise<Response> {
    forbid(whyNotCreate(caller));
    return c.redirect(`/sessions/${(await server.service.open()).id}/view`, 303);
  },
}, {
  method: "GET",
  path: "/sessions/:id/view",
  summary: "A session's page",
  responses: PAGE,
  handle: async (request) => request.c.html(await viewOf(request)),
}, {
  method: "POST",
  path: "/sessions/:id/view",
  summary: "The form that sends a prompt",
  status: 303,
  responses: {},
  async handle(request): Promise<Response> {
    const session = request.session();
    forbid(request.whyNotSteer(session));
    const { prompt } = await request.form(promptForm);
    try {
      if (prompt.trim()) await request.post(session, { type: "turn.steer", data: { prompt } });
      return backTo(request.c);
    } catch (error) {
      return request.c.html(await viewOf(request, { prompt, problem: asKolkError(error).message }), 409);
    }
  },
}, {
  method: "GET",
  path: "/sessions/:id/transcript",
  summary: "The streamed transcript inside a session's page",
  responses: PAGE,
  handle: transcript,
}, {
  method: "POST",
  path: "/sessions/:id/transcript",
  summary: "The forms that answer a prompt and stop a turn",
  status: 303,
  responses: {},
  async handle(request): Promise<Response> {
    const session = request.session();
    forbid(request.whyNotSteer(session));
    const form = await request.form(actionForm);
    // The prompt may have just been answered elsewhere, which the transcript will show.
    const isStale = form.action !== "stop" && !request.server.service.archive.waitingPrompt(session, form.id);
    if (!isStale) await request.post(session, commandFor(form));
    return backTo(request.c);
  },
}];

function backTo(c: Context): Response {
  return c.redirect(c.req.path, 303);
}

function commandFor(form: z.infer<typeof actionForm>): SessionCommand {
  if (form.action === "stop") return { type: "turn.cancel", data: {} };
  if (form.action === "answer") return { type: "question.answer", data: { id: form.id, answer: form.answer || null } };
  const { id, action, reason } = form;
  return {
    type: "permission.resolve",
    data: action === "deny"
      ? { id, decision: "deny", reason: reason || undefined }
      : { id, decision: "allow", keep: action === "keep" ? "session" : undefined },
  };
}

async function viewOf(request: AuthorizedRequest, unsent?: { prompt: string; problem: string }): Promise<string> {
  const { service } = request.server;
  const id = request.session();
  const session = await service.archive.summary(id);
  if (!session) throw new HttpError(404, "This session has just been deleted.");
  const isOutOfReach = !service.opensSessions && !service.isLive(id);
  const closed = isOutOfReach ? `This session is closed. Resume it with: kolk --session ${id}` : undefined;
  return sessionPage({ session, whyReadOnly: request.whyNotSteer(id) ?? closed, unsent });
}

function transcript(request: AuthorizedRequest): Response {
  const { archive, feeds } = request.server.service;
  const session = request.session();
  const { earlier, after } = archive.catchUp(session);
  const live = new LiveTranscript(!request.whyNotSteer(session), archive.lastSeq(session));
  async function* pieces(): AsyncGenerator<string> {
    yield live.start(earlier);
    for await (const frames of feeds.follow(session, { after })) {
      yield live.add(eventsIn(frames));
      if (live.needsReload) return;
    }
  }
  // The refresh happens when the stream ends, for whatever reason.
  request.c.header("refresh", "1");
  return streamed(request, "text/html", pieces());
}
