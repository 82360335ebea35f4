// Preloaded into server-everything, which has no option for its address and would listen on every one.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (this: Server, port: unknown, done: unknown) {
  return Reflect.apply(listen, this, [Number(port), "127.0.0.1", done]);
} as typeof listen;
