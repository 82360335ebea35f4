import type { Environment } from "../platform/environment.ts";
import { describeDeviceAccess, type DeviceAccess } from "../protocol/devices.ts";
import { KolkError, messageOf, usageError } from "../protocol/errors.ts";
import type { SessionHost } from "../session/host.ts";
import type { SessionService } from "../session/serving/session_service.ts";
import { within } from "../util/time.ts";
import { describeAddresses, isLoopback, normalizeHost, withoutBrackets } from "./access/addresses.ts";
import { CODE_MINUTES, PairingCodes } from "./access/pairing.ts";
import { configuredToken, newToken } from "./access/tokens.ts";
import { createApp } from "./http/app.ts";
import { PageStreams } from "./http/page_streams.ts";
import { SubmittedForms } from "./http/submitted_forms.ts";

/** This gives the last events time to reach clients. */
const DRAIN_MS = 1000;

export interface Binding {
  host: string;
  /** The first free port is used. */
  ports: readonly number[];
  allowedHosts: readonly string[];
  token: string | undefined;
}

export interface HttpServerOptions {
  host: Pick<SessionHost, "usage">;
  service: SessionService;
  env: Environment;
  notify(message: string): void;
  now?(): number;
}

/** Validates the requested host and token before anything is opened. */
export function bindingFor(
  requested: { host: string | undefined; ports: readonly number[]; allowedHosts?: readonly string[] },
  env: Environment,
): Binding {
  const named = normalizeHost(requested.host ?? "localhost");
  const host = named === "localhost" ? "127.0.0.1" : named;
  const token = configuredToken(env);
  if (!token && !isLoopback(host)) {
    throw usageError(
      `Other machines can reach ${host}, so a token is required. Set KOLK_TOKEN to a long random value.`,
    );
  }
  return { host, ports: requested.ports, allowedHosts: (requested.allowedHosts ?? []).map(normalizeHost), token };
}

/** Serves the HTTP API and the web pages. It starts listening when it is constructed. */
export class HttpServer {
  readonly token: string;
  readonly #pairing: PairingCodes;
  readonly #server: Deno.HttpServer<Deno.NetAddr>;

  constructor(readonly binding: Binding, private readonly options: HttpServerOptions) {
    const { host, service, notify, now = Date.now } = options;
    const token = this.token = binding.token ?? newToken();
    const pairing = this.#pairing = new PairingCodes(now);
    const app = createApp(
      {
        service,
        pairing,
        forms: new SubmittedForms(),
        streams: new PageStreams(),
        now,
        usage: (days) => host.usage(days),
        onPaired: (device) => notify(`Paired: ${device.name}, as ${device.id}, to ${this.#describe(device)}.`),
      },
      { token, names: { bound: binding.host, machine: Deno.hostname(), allowed: binding.allowedHosts } },
      notify,
    );
    this.#server = listen(binding, (request) => app.fetch(request));
  }

  get port(): number {
    return this.#server.addr.port;
  }

  addresses(page = ""): string[] {
    const addresses = isLoopback(this.binding.host) ? [] : Deno.networkInterfaces().map(({ address }) => address);
    const { USER, USERNAME } = this.options.env;
    return describeAddresses(this.binding.host, this.port, page, {
      name: Deno.hostname(),
      user: USER ?? USERNAME,
      addresses,
    });
  }

  createPairingCode(terms: DeviceAccess): string {
    const { code } = this.#pairing.create(terms);
    return `Pairing code: ${code}  (to ${this.#describe(terms)}; one use, within ${CODE_MINUTES} minutes)`;
  }

  async close(): Promise<void> {
    await this.options.service.close();
    await within(DRAIN_MS, this.#server.shutdown());
  }

  #describe(access: DeviceAccess): string {
    return describeDeviceAccess(access, (session) => this.options.service.archive.title(session));
  }
}

function listen(
  { host, ports }: Binding,
  handler: (request: Request) => Response | Promise<Response>,
): Deno.HttpServer<Deno.NetAddr> {
  for (const port of ports) {
    try {
      return Deno.serve({ hostname: withoutBrackets(host), port, onListen(): void {} }, handler);
    } catch (cause) {
      if (cause instanceof Deno.errors.AddrInUse) continue;
      throw new KolkError(
        `Cannot listen on ${host}:${port}: ${messageOf(cause)}. Use an address of this machine and a port above 1023.`,
        { cause },
      );
    }
  }
  throw new KolkError(
    `Port ${ports[0]} on ${host} is in use, possibly by another kolk. Stop it, or use another port.`,
  );
}
