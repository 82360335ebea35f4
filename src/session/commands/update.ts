import { BUILD } from "../../platform/build_info.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import { type SlashCommand, text } from "./command.ts";

export const updateCommand: SlashCommand<"env" | "store"> = {
  name: "update",
  usage: "[check]",
  summary: "Install the newest release, after checking its signature",
  async run(args, { signal, progress, refuseIfRelayed, services: { env, store } }) {
    const action = args.toLowerCase() === "check" ? "check" : "install";
    if (args && action !== "check") {
      throw usageError("Use /update to install an update, or /update check to look for one.");
    }
    refuseIfRelayed();
    const { update } = await import("../../release/update.ts");
    const { thisInstallation } = await import("../../release/installation.ts");
    const lock = store.own("update");
    if (!lock) throw new KolkError("Another update is in progress. Wait for it to finish.");
    try {
      return text(await update(action, { build: BUILD, installation: thisInstallation(), env, signal, progress }));
    } finally {
      lock.release();
    }
  },
};
