export { boundsFor, explainRefusal, hiddenAncestor } from "./bounds.ts";
export { toolchainCaches } from "./caches.ts";
export { frozenFolders, grantsFor } from "./landlock.ts";
export { seatbeltProfile } from "./seatbelt.ts";
