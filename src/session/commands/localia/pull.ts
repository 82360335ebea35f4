import { bytesOnDisk } from "../../../platform/disk_space.ts";
import { join } from "../../../platform/paths.ts";
import { KolkError, usageError } from "../../../protocol/errors.ts";
import { MIN_WINDOW } from "../../../providers/ollama/defaults.ts";
import { type Fit, fitOf } from "../../../providers/ollama/memory_fit.ts";
import { fullName, optionsFor } from "../../../providers/ollama/model_info.ts";
import { type Layer, layersInRegistry, pullModel, type PullProgress, sizeOf } from "../../../providers/ollama/pull.ts";
import { formatSize } from "../../../util/text.ts";
import type { CommandContext } from "../command.ts";
import { describeFit, labelled, needLine, remoteNotice, roomLine } from "./format.ts";
import { installedFit, type Survey, survey, type Windows } from "./survey.ts";

type Context = CommandContext<"models" | "settings" | "shell" | "store">;

const MODEL_NAME = /^(https?:\/\/)?(\w[\w.-]*(:\d+)?\/)?(\w[\w.-]*\/)?\w[\w.-]*(:\w[\w.-]*)?$/;
const [PULL, CANCEL] = ["Pull it", "Cancel"];

/** Describes what a pull would need, without downloading anything. */
export async function plan(name: string, context: Context): Promise<string> {
  const { found, cost } = await prepare(name, context);
  const refused = cost && refusal(name, cost, found);
  return [describePlan(name, cost, found, context), refused?.message].filter(Boolean).join("\n");
}

export async function pull(name: string, agreed: boolean, context: Context): Promise<string> {
  const { user, signal } = context;
  const { found, cost } = await prepare(name, context);
  const { server } = found;
  if (server instanceof KolkError) throw server;
  if (server.wire !== "ollama") {
    throw usageError(`${server.endpoint.name} is not Ollama, so kolk cannot pull there. Use that server's own tools.`);
  }
  const refuseIfTooLarge = (cost: Cost | undefined): void => {
    const refused = cost && refusal(name, cost, found);
    if (refused) throw refused;
  };
  refuseIfTooLarge(cost);
  if (!agreed) {
    if (!user) {
      const size = cost ? `downloads ${formatSize(cost.download)}` : "is a download of unknown size";
      throw usageError(
        `Pulling ${name} ${size}, and this run is non-interactive. Confirm with /localia pull ${name} --yes.`,
      );
    }
    const question = `${describePlan(name, cost, found, context)}\nPull ${name}?`;
    if (await user.choose(question, [PULL, CANCEL], signal) !== PULL) return "Nothing was pulled.";
  }

  let last = { total: 0, line: "" };
  const bytes = await pullModel(server.endpoint, name, (progress) => {
    const { total, completed } = progress;
    // If the registry did not report the size, the first progress frame of each file does.
    if (!cost && total > last.total) {
      refuseIfTooLarge(costOf(name, { weights: total, download: total - completed }, found, context.services));
    }
    const line = progressLine(name, progress);
    if (line !== last.line) context.progress(line);
    last = { total, line };
  }, signal);
  const { fit } = costOf(name, { weights: bytes, download: 0 }, await survey(context), context.services);
  return [
    `Pulled ${name} (${formatSize(bytes)}).${fit ? ` It ${describeFit(fit)}.` : ""}`,
    ...labelled([["needs", fit && needLine(fit)]]),
    `Test it with /localia check ${name}, and use it with /model ${name}.`,
  ].join("\n");
}

async function prepare(name: string, context: Context): Promise<{ found: Survey; cost: Cost | undefined }> {
  if (!MODEL_NAME.test(name)) throw usageError(`Invalid model name "${name}". Use a name such as qwen3:8b.`);
  context.progress(`Looking up ${name}`);
  const [found, layers] = await Promise.all([survey(context), layersInRegistry(name, { signal: context.signal })]);
  const present = ({ digest }: Layer): number => {
    const blob = join(found.disk.folder, "blobs", digest.replace(/\W/g, "-"));
    return found.local ? bytesOnDisk(blob) || bytesOnDisk(`${blob}-partial`) : 0;
  };
  if (!layers) {
    const weights = found.models.find((model) => model.name === fullName(name))?.bytes;
    return { found, cost: weights ? costOf(name, { weights, download: 0 }, found, context.services) : undefined };
  }
  const download = layers.reduce((sum, layer) => sum + Math.max(0, layer.size - present(layer)), 0);
  return { found, cost: costOf(name, { weights: sizeOf(layers), download }, found, context.services) };
}

function describePlan(name: string, cost: Cost | undefined, found: Survey, context: Context): string {
  const { models } = context.services;
  const { local, room, disk } = found;
  const fit = cost?.fit;
  const unknown = "size unknown; the registry is unreachable or does not list this model";
  return [
    `${name}${fit ? ` ${describeFit(fit)}` : ""}`,
    ...labelled([
      ["download", cost ? formatSize(cost.download) : unknown],
      ["disk", local && disk.free !== undefined ? `${formatSize(disk.free)} free at ${disk.folder}` : undefined],
      ["needs", fit && needLine(fit)],
      ["room", local ? roomLine(room) : undefined],
    ]),
    ...local ? [] : [remoteNotice(models.source().endpoint.name)],
    ...local && !cost ? ["The pull will stop if the model turns out not to fit."] : [],
  ].join("\n");
}

/** Rounds to a whole percentage, so that a download emits a hundred events rather than thousands. */
function progressLine(name: string, { step, total, completed }: PullProgress): string {
  const state = step ?? (total ? `${Math.floor(100 * completed / total)}% of ${formatSize(total)}` : "starting");
  return `Pulling ${name}: ${state}`;
}

/** A completely full disk breaks other programs. */
const DISK_HEADROOM = 1e9;

/** The disk space and memory that a model needs. `fit` is undefined for a remote server. */
export interface Cost {
  download: number;
  fit: Fit | undefined;
}

/** A model's architecture is known only once it is installed. Until then, the minimum window is assumed. */
export function costOf(
  name: string,
  { weights, download }: { weights: number; download: number },
  found: Survey,
  sources: Windows,
): Cost {
  const { server, local, models, room } = found;
  // A cloud model has no weights here.
  if (!local || !weights) return { download, fit: undefined };
  const model = models.find((installed) => installed.name === fullName(name));
  const window = optionsFor(name, sources.settings.models?.options).num_ctx ?? MIN_WINDOW;
  const fit = model?.facts && !(server instanceof KolkError)
    ? installedFit({ ...model, bytes: weights }, model.facts, found, server.endpoint.name, sources)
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
    `${name} does not fit on the disk, so kolk will not pull it: it needs ${formatSize(download)} + headroom ` +
      `${formatSize(DISK_HEADROOM)}, and ${formatSize(disk.free)} are free at ${disk.folder}. ` +
      "Free space with 'ollama rm', or pick a smaller model.",
  );
}
