// blessed is older than Deno, and needs these two things of Node's. They must be there before it loads.
import { createRequire } from "node:module";

Object.defineProperty(Object.prototype, "__proto__", {
  configurable: true,
  get(): unknown {
    return Object.getPrototypeOf(this);
  },
  set(prototype: object | null): void {
    Object.setPrototypeOf(this, prototype);
  },
});
Object.assign(globalThis, { require: createRequire(import.meta.url) });
