export { BUILD, describeBuild } from "../release/stamp.ts";
