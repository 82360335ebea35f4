import { BUILD } from "../session/build.ts";

export { BUILD, describeBuild } from "../session/build.ts";

export const VERSION: string = BUILD.version;
