import { KolkError, usageError } from "../protocol/errors.ts";
import { BUILD } from "../release/stamp.ts";
import { type SlashCommand, text } from "./command.ts";

export const updateCommand: SlashCommand = {
  name: "update",
  usage: "[check]",
  summary: "Install the newest release, after checking its signature",
  async run(args, { env, signal, store, progress, refuseIfRelayed }) {
    const wish = args.toLowerCase() === "check" ? "check" : "install";
    if (args && wish !== "check") throw usageError('/update takes nothing, or "check" to only look.');
    refuseIfRelayed();
    const { update } = await import("../release/update.ts");
    const { thisInstallation } = await import("../release/installation.ts");
    const lock = store.own("update");
    if (!lock) throw new KolkError("Another kolk is being updated just now. Wait for it to finish.");
    try {
      return text(await update(wish, { build: BUILD, installation: thisInstallation(), env, signal, progress }));
    } finally {
      lock.release();
    }
  },
};
