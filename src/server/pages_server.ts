import type { Environment } from "../platform/environment.ts";
import type { PairingRequest } from "../protocol/views.ts";
import type { SessionHost } from "../session/host.ts";
import type { HttpServer } from "./http_server.ts";
import { DEFAULT_PORT } from "./limits.ts";

/** The default port is left for `kolk serve`. A fixed order lets an installed web app find the same port again. */
const PORTS = [...Array.from({ length: 9 }, (_, index) => DEFAULT_PORT + 1 + index), 0];

/** Runs the server for `/pair` and `/dash` alongside a terminal session. It opens no sessions itself. */
export class PagesServer {
  readonly #servers: HttpServer[] = [];

  constructor(private readonly options: { host: SessionHost; env: Environment; notify(message: string): void }) {}

  async pair({ page, host, port, grant, session }: PairingRequest): Promise<string> {
    const { bindingFor, HttpServer } = await import("./http_server.ts");
    const { host: sessions, env, notify } = this.options;
    const binding = bindingFor({ host, ports: port === undefined ? PORTS : [port] }, env);
    const running = this.#servers.find((it) => it.binding.host === binding.host && (port ?? it.port) === it.port);
    const server = running ??
      new HttpServer(binding, { host: sessions, env, notify, service: await sessions.service() });
    if (!running) this.#servers.push(server);
    return [
      "Open this in a browser while kolk is running:",
      ...server.addresses(page),
      ...page === "/" && host === undefined
        ? [`  For a phone: start kolk with KOLK_TOKEN set, and type /pair ${grant} 0.0.0.0`]
        : [],
      server.createPairingCode({ grant, session }),
    ].join("\n");
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.splice(0).map((server) => server.close()));
  }
}
