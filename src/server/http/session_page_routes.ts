import { html } from "hono/html";
import * as z from "zod/mini";
import type { SessionCommand } from "../../protocol/commands.ts";
import { asKolkError, KolkError } from "../../protocol/errors.ts";
import { parseSlash } from "../../protocol/slash.ts";
import { hashOf } from "../access/tokens.ts";
import { eventsIn } from "../frames.ts";
import { formUrl, type Page } from "../pages/layout.ts";
import { historyPage, sessionPage, type SessionPageProps } from "../pages/session.ts";
import { LiveTranscript } from "../pages/transcript/live.ts";
import { scopeOf, storeToken, tokenIn } from "./browser_scope.ts";
import { forbid, HttpError } from "./http_error.ts";
import { redirectTo, sendPage, streamPage } from "./page_responses.ts";
import { type AuthorizedRequest, parseOrReject, wantsPage } from "./request_context.ts";
import { PAGE, type Route } from "./route.ts";
import { historyQuery } from "./schemas.ts";

const text = z.string();
const promptForm = z.object({ prompt: text });
const actionForm = z.discriminatedUnion("action", [
  z.object({ action: z.literal("stop") }),
  z.object({ action: z.literal("pick"), line: text }),
  z.object({ action: z.enum(["allow", "keep", "deny"]), id: text, reason: z.optional(text) }),
  z.object({ action: z.literal("answer"), id: text, answer: z.optional(text) }),
]);

export const SESSION_PAGE_ROUTES: readonly Route[] = [{
  method: "GET",
  path: "/sessions/:id/view",
  summary: "A session's page",
  responses: PAGE,
  async handle(request): Promise<Response> {
    const { c, server: { forms } } = request;
    request.session();
    // Each prompt adds a page to the browser's history. Going back to one whose prompt was sent leads to the list.
    // After a redirect, Firefox would put this page's frame into the list.
    if (forms.has(c)) return sendPage(c, { title: "Sessions", refresh: `0; url=${scopeOf(c)}/`, body: html`` });
    if (scopeOf(c) && !c.req.query("once")) return redirectTo(c, formUrl(c.req.path));
    return sendPage(c, await viewOf(request));
  },
}, {
  method: "POST",
  path: "/sessions/:id/view",
  summary: "The form that sends a prompt, or answers the question that is waiting",
  status: 303,
  responses: {},
  async handle(request): Promise<Response> {
    const { c } = request;
    const session = request.session();
    if (!wantsPage(c)) forbid(request.whyNotSteer(session));
    const { prompt } = await request.form(promptForm);
    const once = c.req.query("once");
    const send = (): Promise<void> => request.post(session, promptCommand(request, session, prompt));
    try {
      if (prompt.trim()) await (once ? request.server.service.doOnce(session, hashOf(once + prompt), send) : send());
    } catch (error) {
      return sendPage(c, await viewOf(request, { prompt, problem: asKolkError(error).message }), 409);
    }
    // Renewing the cookie keeps it from expiring, and makes the browser drop its copies of earlier pages.
    const token = tokenIn(c);
    if (token && scopeOf(c)) storeToken(c, token);
    return redirectTo(c, formUrl(c.req.path));
  },
}, {
  method: "GET",
  path: "/sessions/:id/history",
  summary: "A session's conversation from its start, in pages",
  query: historyQuery,
  responses: PAGE,
  handle(request): Response {
    const { c, server: { service: { archive } } } = request;
    const id = request.session();
    const number = Number(parseOrReject(historyQuery, c.req.query()).page ?? 1);
    return sendPage(
      c,
      historyPage({ id, title: archive.title(id) ?? "", turns: archive.transcript(id).turns, number }),
    );
  },
}, {
  method: "GET",
  path: "/sessions/:id/transcript",
  summary: "The streamed transcript inside a session's page",
  responses: PAGE,
  handle: (request) => streamPage(request, "Transcript", transcriptUpdates(request, request.session())),
}, {
  method: "POST",
  path: "/sessions/:id/transcript",
  summary: "The forms that answer a prompt, pick an option and stop a turn",
  status: 204,
  responses: {},
  async handle(request): Promise<Response> {
    const session = request.session();
    forbid(request.whyNotSteer(session));
    const form = await request.form(actionForm);
    // The prompt may have just been answered elsewhere, which the transcript will show.
    const isStale = "id" in form && !request.server.service.archive.waitingPrompt(session, form.id);
    if (!isStale) await request.post(session, actionCommand(form));
    // Without content, the browser adds nothing to its history.
    return request.c.body(null, 204);
  },
}];

function promptCommand({ server }: AuthorizedRequest, session: string, prompt: string): SessionCommand {
  const waiting = parseSlash(prompt) ? undefined : server.service.archive.waitingPrompt(session);
  if (waiting?.type !== "question.asked") return { type: "turn.steer", data: { prompt } };
  const { id, options, free_text } = waiting.data;
  const answer = free_text ? prompt : options.find((option) => option.toLowerCase() === prompt.trim().toLowerCase());
  if (!answer) throw new KolkError("kolk is waiting for your choice above. Answer or dismiss that, then send this.");
  return { type: "question.answer", data: { id, answer } };
}

function actionCommand(form: z.infer<typeof actionForm>): SessionCommand {
  if (form.action === "stop") return { type: "turn.cancel", data: {} };
  if (form.action === "pick") return { type: "command.run", data: { line: form.line } };
  if (form.action === "answer") return { type: "question.answer", data: { id: form.id, answer: form.answer || null } };
  const { id, action, reason } = form;
  return {
    type: "permission.resolve",
    data: action === "deny"
      ? { id, decision: "deny", reason: reason || undefined }
      : { id, decision: "allow", keep: action === "keep" ? "session" : undefined },
  };
}

async function viewOf(request: AuthorizedRequest, unsent?: SessionPageProps["unsent"]): Promise<Page> {
  const { c, browser, server: { service, streams } } = request;
  const id = request.session();
  const session = await service.archive.summary(id);
  if (!session) throw new HttpError(404, "This session has just been deleted.");
  streams.onViewed(browser, `/sessions/${id}/transcript`);
  const isOutOfReach = !service.opensSessions && !service.isLive(id);
  const closed = isOutOfReach ? `This session is closed. Resume it with: kolk --session ${id}` : undefined;
  return sessionPage({ session, whyReadOnly: request.whyNotSteer(id) ?? closed, unsent, once: c.req.query("once") });
}

async function* transcriptUpdates(request: AuthorizedRequest, session: string): AsyncGenerator<string> {
  const { service: { archive, feeds }, now } = request.server;
  const transcript = archive.transcript(session);
  const live = new LiveTranscript({ session, canSteer: !request.whyNotSteer(session) }, now);
  yield live.start(transcript);
  for await (const frames of feeds.follow(session, { after: transcript.after })) {
    yield live.add(eventsIn(frames));
    if (live.needsReload) return;
  }
}
