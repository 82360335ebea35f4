import type { Environment } from "../platform/environment.ts";
import type { PairingRequest } from "../protocol/views.ts";
import type { SessionHost } from "../session/host.ts";
import type { HttpServer } from "./http_server.ts";
import { DEFAULT_PORT } from "./limits.ts";

/** The default port stays free for `kolk serve`. A fixed order lets an installed page find the same one again. */
const PORTS = [...Array.from({ length: 9 }, (_, index) => DEFAULT_PORT + 1 + index), 0];

/** The server behind `/pair` and `/dash`. It runs beside a terminal's session, and opens none of its own. */
export class PagesServer {
  readonly #gateways: HttpServer[] = [];

  constructor(private readonly parts: { host: SessionHost; env: Environment; tell(message: string): void }) {}

  /** Gives the text to show, which holds the code. */
  async pair({ page, host, port, grant, session }: PairingRequest): Promise<string> {
    const { bindingFor, HttpServer } = await import("./http_server.ts");
    const binding = bindingFor({ host, ports: port === undefined ? PORTS : [port] }, this.parts.env);
    const running = this.#gateways.find((it) => it.binding.host === binding.host && (port ?? it.port) === it.port);
    const gateway = running ?? new HttpServer(binding, { ...this.parts, service: await this.parts.host.service() });
    if (!running) this.#gateways.push(gateway);
    return [
      "Open this in a browser, for as long as this kolk runs:",
      ...gateway.reach(page),
      ...page === "/" && host === undefined
        ? [`  For a phone: start kolk with KOLK_TOKEN set, and type /pair ${grant} 0.0.0.0`]
        : [],
      gateway.arm({ grant, session }),
    ].join("\n");
  }

  async close(): Promise<void> {
    await Promise.all(this.#gateways.splice(0).map((gateway) => gateway.close()));
  }
}
