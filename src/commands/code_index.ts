import { within } from "../util/time.ts";
import { KolkError, messageOf, usageError } from "../protocol/errors.ts";
import { formatSize, oneLine, plural } from "../util/text.ts";
import type { IndexOutcome } from "../context/index/indexer.ts";
import { IndexAborted, limitWarning } from "../context/index/errors.ts";
import { type Answer, type CommandContext, type SlashCommand, text } from "./command.ts";

const IS_OFF = "The code index is off. Turn it on with '/config set index.enabled true'.";
const POLL_MS = 250;
/** On the full screen a longer pass goes on behind the composer. */
const FOREGROUND_MS = 3000;

export const indexCommand: SlashCommand = {
  name: "index",
  usage: "[force | status | abort]",
  summary: "Bring the code index up to date, build it anew, show it, or stop building it",
  run(args, context): Promise<Answer> {
    const action = args.toLowerCase().replace(/^--/, "");
    if (action === "status") return status(context);
    if (action === "abort") return abort(context);
    if (!action || action === "force") return update(action === "force", context);
    throw usageError(`/index has no "${oneLine(args, 40)}". Use /index, or add force, status or abort.`);
  },
};

async function update(force: boolean, context: CommandContext): Promise<Answer> {
  const { indexing, interactive, settings, signal, progress, emit } = context;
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
  return text("Indexing goes on in the background, and rests during turns. /index abort stops it.");
}

async function describe(
  { changed, embedded, modelChanged, problem }: IndexOutcome,
  { recall }: CommandContext,
): Promise<string> {
  const now = await (await recall.index()).status();
  if (!now) throw new KolkError("The code index was removed meanwhile. Run /index again.");
  const done = [changed && `${plural(changed, "file")} changed`, embedded && `${plural(embedded, "chunk")} embedded`];
  const size = `${plural(now.files, "file")} in ${plural(now.chunks, "chunk")}`;
  const lacking = plural(now.chunks - now.embedded, "chunk");
  return [
    `The code index has ${size}: ${done.filter(Boolean).join(", ") || "nothing changed"}.`,
    modelChanged && `The embedding model is now ${now.model}, so every chunk is embedded again.`,
    limitWarning(now),
    problem && now.embedded < now.chunks &&
    `Without embeddings, ${lacking} can be found by keywords only. ${problem} The next /index goes on from there.`,
  ].filter(Boolean).join("\n");
}

async function status({ recall, indexing, settings, signal }: CommandContext): Promise<Answer> {
  if (settings.index?.enabled === false) return text(IS_OFF);
  const index = await recall.index();
  const now = await index.status();
  if (!now) return text("This project has no code index. /index builds it.");
  const model = await recall.embedder.attempt(signal, (model) => Promise.resolve(model.id.split(" ")[0]));
  const why = !model
    ? recall.embedder.lastError
    : now.model && model !== now.model && `The model is now ${model}. Run /index.`;
  const moved = now.builtAt && (await index.currentHead()) !== now.head;
  const rows = [
    ["state", now.isRunning ? indexing.progress ?? "being built" : now.builtAt ? "at rest" : "unfinished"],
    ["files", `${now.files}${now.leftOut ? `, which is the limit; ${now.leftOut} more are left out` : ""}`],
    ["chunks", String(now.chunks)],
    [
      "embedded",
      `${now.model ? `${now.embedded}, by ${now.model}` : "0; code is found by keywords"}${why ? `. ${why}` : ""}`,
    ],
    ["not indexed", `${plural(now.skipped, "file")}: binary, not UTF-8, over 1 MB, machine-made or credentials`],
    ["HEAD", `${now.head?.slice(0, 12) ?? "none"}${moved ? ", and it has moved since" : ""}`],
    ["last run", now.builtAt?.replace(/T(.{5}).*/, " $1 UTC") ?? "none"],
    ["stored", `${index.path} (${formatSize(now.bytes)})`],
  ];
  return { kind: "table", columns: ["code index", ""], rows };
}

async function abort({ recall, indexing }: CommandContext): Promise<Answer> {
  const wasRunning = await indexing.stop() || await (await recall.index()).abort();
  if (!wasRunning) return text("Nothing is being indexed.");
  recall.isAutoIndexing = false;
  return text(new IndexAborted().message);
}
