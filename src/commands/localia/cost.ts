import { KolkError } from "../../protocol/errors.ts";
import { formatSize } from "../../util/text.ts";
import { fullName, optionsFor } from "../../providers/ollama/model_info.ts";
import { MIN_WINDOW } from "../../providers/ollama/defaults.ts";
import { type Fit, fitOf } from "../../providers/ollama/memory_fit.ts";
import { installedFit, type Survey, type Windows } from "./survey.ts";
import { needLine, roomLine } from "./wording.ts";

/** A disk that is filled to the brim breaks other programs. */
const DISK_HEADROOM = 1e9;

/** What a pull would take. `fit` is undefined for another machine. */
export interface Cost {
  download: number;
  fit: Fit | undefined;
}

/** A model's shape is known only once it is installed. Until then it is judged at the least window that it would get. */
export function costOf(
  name: string,
  { weights, download }: { weights: number; download: number },
  found: Survey,
  context: Windows,
): Cost {
  const { server, local, models, room } = found;
  // A cloud model has no weights here.
  if (!local || !weights) return { download, fit: undefined };
  const model = models.find((installed) => installed.name === fullName(name));
  const window = optionsFor(name, context.settings.models?.options).num_ctx ?? MIN_WINDOW;
  const fit = model?.facts && !(server instanceof KolkError)
    ? installedFit({ ...model, bytes: weights }, model.facts, found, server.endpoint.name, context)
    : fitOf({ weights, cachePerToken: undefined }, window, room);
  return { download, fit };
}

export function refusal(name: string, { download, fit }: Cost, { local, room, disk }: Survey): KolkError | undefined {
  if (fit?.place === "swap") {
    return new KolkError(
      `${name} would swap, so kolk will not pull it: it needs ${needLine(fit)}, and there is room for ` +
        `${roomLine(room)}. Pick a smaller model, or close other programs.`,
    );
  }
  if (!local || !download || disk.free === undefined || download + DISK_HEADROOM <= disk.free) return undefined;
  return new KolkError(
    `${name} does not fit the disk, so kolk will not pull it: it needs ${formatSize(download)} + headroom ` +
      `${formatSize(DISK_HEADROOM)}, and ${formatSize(disk.free)} are free at ${disk.folder}. ` +
      "Free some with 'ollama rm', or pick a smaller model.",
  );
}
