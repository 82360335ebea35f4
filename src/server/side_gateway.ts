import type { Environment } from "../platform/environment.ts";
import type { PairingWish } from "../protocol/views.ts";
import type { Host } from "../session/host.ts";
import type { Gateway } from "./gateway.ts";
import { DEFAULT_PORT } from "./limits.ts";

/** The default port stays free for `kolk serve`. A fixed order lets an installed page find the same one again. */
const PORTS = [...Array.from({ length: 9 }, (_, index) => DEFAULT_PORT + 1 + index), 0];

/** The server behind `/pair` and `/dash`. It runs beside a terminal's session, and opens none of its own. */
export class SideGateway {
  readonly #gateways: Gateway[] = [];

  constructor(private readonly parts: { host: Host; env: Environment; tell(message: string): void }) {}

  /** Gives the text to show, which holds the code. */
  async pair({ page, host, port, grant, session }: PairingWish): Promise<string> {
    const { bindingFor, Gateway } = await import("./gateway.ts");
    const binding = bindingFor({ host, ports: port === undefined ? PORTS : [port] }, this.parts.env);
    const running = this.#gateways.find((it) => it.binding.host === binding.host && (port ?? it.port) === it.port);
    const gateway = running ?? new Gateway(binding, { ...this.parts, service: await this.parts.host.service() });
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
