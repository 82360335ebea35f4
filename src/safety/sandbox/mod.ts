export { boundsFor, hiderOf } from "./bounds.ts";
export { toolchainCaches } from "./caches.ts";
export { frozenFolders, grantsFor } from "./grants.ts";
export { explainRefusal } from "./refusals.ts";
export { seatbeltProfile } from "./seatbelt.ts";
