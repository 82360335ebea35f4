import type { Context } from "hono";
import type * as z from "zod/mini";
import type { SessionCommand } from "../../protocol/commands.ts";
import type { Device } from "../../protocol/devices.ts";
import { oneLine } from "../../util/text.ts";
import type { UsageReport } from "../../protocol/usage_report.ts";
import { parseJson, validate } from "../../protocol/validate.ts";
import type { Sender } from "../../session/client.ts";
import type { SessionService } from "../../session/service/service.ts";
import type { PairingCodes } from "../access/pairing.ts";
import { type Caller, whyNotSend, whyNotSteer } from "../access/rights.ts";
import { MAX_COMMAND_BYTES } from "../limits.ts";
import { textOf } from "./body.ts";
import { forbid, HttpError } from "./http_error.ts";

/** What a server's routes work with. */
export interface Site {
  service: SessionService;
  pairing: PairingCodes;
  usage(days: number | undefined): Promise<UsageReport>;
  now(): number;
  onPaired(device: Device): void;
}

export function wantsPage(c: Context): boolean {
  return c.req.header("accept")?.includes("text/html") ?? false;
}

export function checked<T>(schema: z.ZodMiniType<T>, input: unknown): T {
  const result = validate(schema, input);
  if (result.problem === undefined) return result.value;
  throw new HttpError(400, `The request is not valid: ${oneLine(result.problem, 400)}. See GET /openapi.json.`);
}

/** One request from a caller who has been let in. */
export class AuthorizedRequest {
  constructor(readonly c: Context, readonly site: Site, readonly caller: Caller) {}

  get sender(): Sender {
    return { relayed: this.caller !== "operator" };
  }

  /** A device may be revoked while a stream to it is open. */
  get isStillWelcome(): boolean {
    return this.caller === "operator" || this.site.service.devices.get(this.caller.id) !== undefined;
  }

  /** The id of a stored session: by default, the one in the path. */
  session(id = this.c.req.param("id") ?? ""): string {
    if (this.site.service.archive.has(id)) return id;
    throw new HttpError(
      404,
      `There is no session "${oneLine(id, 40)}". ${
        wantsPage(this.c) ? "It may have been deleted" : "GET /sessions lists the ids"
      }.`,
    );
  }

  whyNotSteer(session: string): string | undefined {
    return whyNotSteer(this.caller, session, this.site.service.isLive(session));
  }

  /** The body is JSON whatever its type claims, since `curl -d` claims a form. None counts as an empty object. */
  async json<T>(schema: z.ZodMiniType<T>): Promise<T> {
    const text = await this.#text();
    const value = text.trim() ? parseJson(text) : {};
    if (value === undefined) throw new HttpError(400, "The body is not JSON. Send one JSON object.");
    return checked(schema, value);
  }

  async form<T>(schema: z.ZodMiniType<T>): Promise<T> {
    // A browser sends each line break as CRLF.
    const fields = [...new URLSearchParams(await this.#text())];
    return checked(schema, Object.fromEntries(fields.map(([name, value]) => [name, value.replaceAll("\r\n", "\n")])));
  }

  /** Sends a command, if the caller may. */
  async post(session: string, command: SessionCommand): Promise<void> {
    forbid(this.whyNotSteer(session) ?? whyNotSend(this.caller, command));
    await this.site.service.post(session, command, this.sender);
  }

  async #text(): Promise<string> {
    const text = await textOf(this.c.req.raw, MAX_COMMAND_BYTES);
    // A body can be made to take any time.
    if (!this.isStillWelcome) throw new HttpError(401, "This device has been revoked. Pair it again.");
    return text;
  }
}
