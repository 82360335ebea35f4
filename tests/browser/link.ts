import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Scratch } from "../support/scratch.ts";

/** A phone's connection to a server on loopback, which can be slow, cut or silent. */
export class Link {
  origin = "";
  oneWayMs = 0;
  state: "up" | "down" | "silent" = "up";
  readonly #sockets = new Set<Socket>();

  constructor(public target: string) {}

  static async open(s: Scratch, target: string) {
    const link = new Link(target);
    const server = createServer((near) => link.#join(near));
    await once(server.listen(0, "127.0.0.1"), "listening");
    s.after(() => (server.close(), link.cut()));
    link.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return link;
  }

  cut() {
    this.state = "down";
    for (const socket of this.#sockets) socket.destroy();
  }

  #join(near: Socket) {
    if (this.state === "down") return near.destroy();
    const far = connect(Number(new URL(this.target).port), "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      this.#sockets.add(from);
      const later = (action: () => void) => setTimeout(action, this.oneWayMs);
      from.on("data", (bytes) => this.state === "up" && later(() => to.write(bytes)));
      from.on("close", () => later(() => to.end()));
      from.on("error", () => {});
    }
  }
}
