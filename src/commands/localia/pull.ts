import { bytesOnDisk } from "../../platform/disk_space.ts";
import { join } from "../../platform/paths.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import { formatSize } from "../../util/text.ts";
import { fullName } from "../../providers/ollama/model_info.ts";
import { type Layer, layersInRegistry, pullModel, type PullProgress, sizeOf } from "../../providers/ollama/pull.ts";
import type { CommandContext } from "../command.ts";
import { type Cost, costOf, refusal } from "./cost.ts";
import { type Survey, survey } from "./survey.ts";
import { labelled, needLine, remoteNotice, roomLine, verdict } from "./wording.ts";

const MODEL_NAME = /^(https?:\/\/)?(\w[\w.-]*(:\d+)?\/)?(\w[\w.-]*\/)?\w[\w.-]*(:\w[\w.-]*)?$/;
const [PULL, CANCEL] = ["Pull it", "Cancel"];

/** Says what a pull would take, and downloads nothing. */
export async function plan(name: string, context: CommandContext): Promise<string> {
  const { found, cost } = await prepare(name, context);
  const refused = cost && refusal(name, cost, found);
  return [describePlan(name, cost, found, context), refused?.message].filter(Boolean).join("\n");
}

export async function pull(name: string, agreed: boolean, context: CommandContext): Promise<string> {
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
      throw usageError(`Pulling ${name} ${size}, and nobody can be asked. Agree with /localia pull ${name} --yes.`);
    }
    const question = `${describePlan(name, cost, found, context)}\nPull ${name}?`;
    if (await user.choose(question, [PULL, CANCEL], signal) !== PULL) return "Nothing was pulled.";
  }

  let last = { total: 0, line: "" };
  const bytes = await pullModel(server.endpoint, name, (progress) => {
    const { total, completed } = progress;
    // Where the registry did not tell the size, the first frame of each file does.
    if (!cost && total > last.total) {
      refuseIfTooLarge(costOf(name, { weights: total, download: total - completed }, found, context));
    }
    const line = progressLine(name, progress);
    if (line !== last.line) context.progress(line);
    last = { total, line };
  }, signal);
  const { fit } = costOf(name, { weights: bytes, download: 0 }, await survey(context), context);
  return [
    `Pulled ${name} (${formatSize(bytes)}).${fit ? ` It ${verdict(fit)}.` : ""}`,
    ...labelled([["needs", fit && needLine(fit)]]),
    `Test it with /localia check ${name}, and use it with /model ${name}.`,
  ].join("\n");
}

async function prepare(name: string, context: CommandContext): Promise<{ found: Survey; cost: Cost | undefined }> {
  if (!MODEL_NAME.test(name)) throw usageError(`${name} is not a model's name. Write it like qwen3:8b.`);
  context.progress(`Looking up ${name}`);
  const [found, layers] = await Promise.all([survey(context), layersInRegistry(name, { signal: context.signal })]);
  const present = ({ digest }: Layer): number => {
    const blob = join(found.disk.folder, "blobs", digest.replace(/\W/g, "-"));
    return found.local ? bytesOnDisk(blob) || bytesOnDisk(`${blob}-partial`) : 0;
  };
  if (!layers) {
    const weights = found.models.find((model) => model.name === fullName(name))?.bytes;
    return { found, cost: weights ? costOf(name, { weights, download: 0 }, found, context) : undefined };
  }
  const download = layers.reduce((sum, layer) => sum + Math.max(0, layer.size - present(layer)), 0);
  return { found, cost: costOf(name, { weights: sizeOf(layers), download }, found, context) };
}

function describePlan(name: string, cost: Cost | undefined, found: Survey, context: CommandContext): string {
  const { local, room, disk } = found;
  const fit = cost?.fit;
  const unknown = "size unknown; its registry is out of reach or does not know the name";
  return [
    `${name}${fit ? ` ${verdict(fit)}` : ""}`,
    ...labelled([
      ["download", cost ? formatSize(cost.download) : unknown],
      ["disk", local && disk.free !== undefined ? `${formatSize(disk.free)} free at ${disk.folder}` : undefined],
      ["needs", fit && needLine(fit)],
      ["room", local ? roomLine(room) : undefined],
    ]),
    ...local ? [] : [remoteNotice(context.source().endpoint.name)],
    ...local && !cost ? ["A pull stops at once if the model turns out not to fit."] : [],
  ].join("\n");
}

/** In whole per cent, so that a download makes a hundred events and not thousands. */
function progressLine(name: string, { step, total, completed }: PullProgress): string {
  const state = step ?? (total ? `${Math.floor(100 * completed / total)}% of ${formatSize(total)}` : "starting");
  return `Pulling ${name}: ${state}`;
}
