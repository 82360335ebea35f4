import type { Context } from "hono";
import type * as z from "zod/mini";
import type { SessionCommand } from "../../protocol/commands.ts";
import type { Device } from "../../protocol/devices.ts";
import type { UsageReport } from "../../protocol/usage_report.ts";
import type { Sender } from "../../session/client.ts";
import type { SessionService } from "../../session/serving/session_service.ts";
import { oneLine } from "../../util/text.ts";
import { parseJson, validate } from "../../util/validate.ts";
import type { PairingCodes } from "../access/pairing.ts";
import { type Caller, whyNotSend, whyNotSteer } from "../access/permissions.ts";
import { MAX_COMMAND_BYTES } from "../limits.ts";
import { forbid, HttpError } from "./http_error.ts";
import type { PageStreams } from "./page_streams.ts";
import { readBody } from "./request_body.ts";
import type { SubmittedForms } from "./submitted_forms.ts";

export interface ServerContext {
  service: SessionService;
  pairing: PairingCodes;
  forms: SubmittedForms;
  streams: PageStreams;
  usage(days: number | undefined): Promise<UsageReport>;
  now(): number;
  onPaired(device: Device): void;
}

export function wantsPage(c: Context): boolean {
  return c.req.header("accept")?.includes("text/html") ?? false;
}

export function parseOrReject<T>(schema: z.ZodMiniType<T>, input: unknown): T {
  const result = validate(schema, input);
  if (result.problem === undefined) return result.value;
  throw new HttpError(400, `Invalid request: ${oneLine(result.problem, 400)}. See GET /openapi.json.`);
}

/** Wraps a request from an authenticated caller. */
export class AuthorizedRequest {
  constructor(readonly c: Context, readonly server: ServerContext, readonly caller: Caller) {}

  get sender(): Sender {
    return { relayed: this.caller !== "operator" };
  }

  get browser(): string {
    return this.caller === "operator" ? this.caller : this.caller.id;
  }

  /** A device may be revoked while a stream to it is open. */
  get isStillAuthorized(): boolean {
    return this.caller === "operator" || this.server.service.devices.get(this.caller.id) !== undefined;
  }

  session(id = this.c.req.param("id") ?? ""): string {
    if (this.server.service.archive.has(id)) return id;
    throw new HttpError(
      404,
      `Session "${oneLine(id, 40)}" not found. ${
        wantsPage(this.c) ? "It may have been deleted" : "GET /sessions lists the ids"
      }.`,
    );
  }

  whyNotSteer(session: string): string | undefined {
    return whyNotSteer(this.caller, session, this.server.service.isLive(session));
  }

  /** Parses the body as JSON whatever its content type, because `curl -d` claims a form. An empty body is `{}`. */
  async json<T>(schema: z.ZodMiniType<T>): Promise<T> {
    const text = await this.#text();
    const value = text.trim() ? parseJson(text) : {};
    if (value === undefined) throw new HttpError(400, "The body is not JSON. Send one JSON object.");
    return parseOrReject(schema, value);
  }

  async form<T>(schema: z.ZodMiniType<T>): Promise<T> {
    // A browser sends each line break as CRLF.
    const fields = [...new URLSearchParams(await this.#text())];
    return parseOrReject(
      schema,
      Object.fromEntries(fields.map(([name, value]) => [name, value.replaceAll("\r\n", "\n")])),
    );
  }

  async post(session: string, command: SessionCommand): Promise<void> {
    forbid(this.whyNotSteer(session) ?? whyNotSend(this.caller, command));
    await this.server.service.post(session, command, this.sender);
  }

  async #text(): Promise<string> {
    const text = await readBody(this.c.req.raw, MAX_COMMAND_BYTES);
    // A client can delay its body until after it has been revoked.
    if (!this.isStillAuthorized) throw new HttpError(401, "This device has been revoked. Pair it again.");
    return text;
  }
}
