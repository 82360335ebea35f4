// Import this before a library that is CommonJS, because a bundle has no `require`.
import { createRequire } from "node:module";

Object.assign(globalThis, { require: createRequire(import.meta.url) });
