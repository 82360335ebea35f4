import { IndexAborted, limitWarning } from "../../context/index/errors.ts";
import type { IndexOutcome } from "../../context/index/indexer.ts";
import { KolkError, messageOf, usageError } from "../../protocol/errors.ts";
import { formatSize, oneLine, plural } from "../../util/text.ts";
import { within } from "../../util/time.ts";
import { type Answer, type CommandContext, type SlashCommand, text } from "./command.ts";

type Uses = "context" | "indexing" | "settings";
type Context = CommandContext<Uses>;

const IS_OFF = "The code index is off. Turn it on with '/config set index.enabled true'.";
const POLL_MS = 250;
/** On the full screen, indexing that takes longer than this continues in the background. */
const FOREGROUND_MS = 3000;

export const indexCommand: SlashCommand<Uses> = {
  name: "index",
  usage: "[force | status | abort]",
  summary: "Update or rebuild the code index, show its status, or stop indexing",
  run(args, context): Promise<Answer> {
    const action = args.toLowerCase().replace(/^--/, "");
    if (action === "status") return status(context);
    if (action === "abort") return abort(context);
    if (!action || action === "force") return update(action === "force", context);
    throw usageError(`Unknown action "${oneLine(args, 40)}". Use /index, or add force, status or abort.`);
  },
};

async function update(force: boolean, context: Context): Promise<Answer> {
  const { interactive, signal, progress, emit, services: { indexing, settings } } = context;
  if (settings.index?.enabled === false) {
    throw usageError(IS_OFF);
  }
  if (interactive) indexing.start();
  const pass = indexing.run(force).then((outcome) => describe(outcome, context), (error) => {
    throw error instanceof DOMException ? new IndexAborted() : error;
  });
  try {
    for (let waited = 0; !interactive || waited < FOREGROUND_MS; waited += POLL_MS) {
      const report = await within(POLL_MS, pass, signal);
      if (report) return text(report);
      if (indexing.progress) progress(indexing.progress);
    }
  } catch (error) {
    if (signal.aborted) await indexing.stop();
    throw error;
  }
  pass.then((message) => emit("notice", { message }), (error) => {
    if (!(error instanceof IndexAborted)) emit("warning", { message: messageOf(error) });
  });
  return text("Indexing continues in the background, and pauses during turns. /index abort stops it.");
}

async function describe(
  { changed, embedded, modelChanged, problem }: IndexOutcome,
  { services: { context: provider } }: Context,
): Promise<string> {
  const now = await (await provider.index()).status();
  if (!now) throw new KolkError("The code index was removed during indexing. Run /index again.");
  const done = [changed && `${plural(changed, "file")} changed`, embedded && `${plural(embedded, "chunk")} embedded`];
  const size = `${plural(now.files, "file")} in ${plural(now.chunks, "chunk")}`;
  const lacking = plural(now.chunks - now.embedded, "chunk");
  return [
    `The code index has ${size}: ${done.filter(Boolean).join(", ") || "nothing changed"}.`,
    modelChanged && `The embedding model is now ${now.model}, so every chunk is embedded again.`,
    limitWarning(now),
    problem && now.embedded < now.chunks &&
    `Without embeddings, ${lacking} can be found by keywords only. ${problem} Run /index to continue.`,
  ].filter(Boolean).join("\n");
}

async function status({ signal, services: { indexing, settings, context: provider } }: Context): Promise<Answer> {
  if (settings.index?.enabled === false) return text(IS_OFF);
  const index = await provider.index();
  const now = await index.status();
  if (!now) return text("This project has no code index. /index builds it.");
  const model = await provider.embedder.attempt(signal, (model) => Promise.resolve(model.id.split(" ")[0]));
  const why = !model
    ? provider.embedder.lastError
    : now.model && model !== now.model && `The model is now ${model}. Run /index.`;
  const moved = now.builtAt && (await index.currentHead()) !== now.head;
  const rows = [
    ["state", now.isRunning ? indexing.progress ?? "being built" : now.builtAt ? "idle" : "unfinished"],
    ["files", `${now.files}${now.leftOut ? `, which is the limit; ${now.leftOut} more are left out` : ""}`],
    ["chunks", String(now.chunks)],
    [
      "embedded",
      `${now.model ? `${now.embedded}, by ${now.model}` : "0; code is found by keywords"}${why ? `. ${why}` : ""}`,
    ],
    ["not indexed", `${plural(now.skipped, "file")}: binary, not UTF-8, over 1 MB, generated or credentials`],
    ["HEAD", `${now.head?.slice(0, 12) ?? "none"}${moved ? ", and has moved since the last run" : ""}`],
    ["last run", now.builtAt?.replace(/T(.{5}).*/, " $1 UTC") ?? "none"],
    ["stored", `${index.path} (${formatSize(now.bytes)})`],
  ];
  return { kind: "table", columns: ["code index", ""], rows };
}

async function abort({ services: { indexing, context: provider } }: Context): Promise<Answer> {
  const wasRunning = await indexing.stop() || await (await provider.index()).abort();
  if (!wasRunning) return text("Nothing is being indexed.");
  provider.isAutoIndexing = false;
  return text(new IndexAborted().message);
}
