import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import type { Message } from "../../protocol/messages.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import { oneLine } from "../../util/text.ts";
import { fitLines } from "../output.ts";
import { defineTool, requireArgument, type Tool, type ToolOutput } from "../tool.ts";

const optionalText = z.optional(z.string());
const parameters = z.object({
  action: z.enum(["list", "search", "read", "rename"]),
  query: optionalText,
  id: optionalText,
  title: optionalText,
});

/** The tool sees only this project's sessions, so that other projects' work never reaches the model. */
export function sessionsTool(store: Store, own: { id: string; project: string }): Tool {
  const others = (): SessionRecord[] => store.sessions.list(own.project).filter(({ id }) => id !== own.id);
  const find = (id: string): SessionRecord => {
    const session = store.sessions.get(id);
    if (session?.project === own.project) return session;
    throw new KolkError(`This project has no session ${id}. Use the list action to see the ids.`);
  };

  function linesFor({ action, query, id, title }: z.infer<typeof parameters>, scrub: Scrub): string[] {
    switch (action) {
      case "list":
        return others().map(heading);
      case "search": {
        const words = requireArgument(query, "query");
        const hits = new Map(store.messages.search(own.project, words).map(({ session, text }) => [session, text]));
        return others().flatMap((session) => {
          const text = scrub(hits.get(session.id) ?? session.title);
          const at = text.toLowerCase().indexOf(words.toLowerCase());
          return at < 0 ? [] : `${heading(session)}: ${oneLine(text.slice(Math.max(0, at - 60)), 200)}`;
        });
      }
      case "read":
        return store.messages.lineage(find(requireArgument(id, "id")).head).flatMap(({ message }) =>
          transcribe(message)
        );
      case "rename":
        store.sessions.rename(find(id ?? own.id).id, requireArgument(title, "title"));
        return ["Renamed."];
    }
  }

  return defineTool({
    name: "sessions",
    description: "Earlier sessions of this project: list, search (query), read (id), or rename (title, id).",
    parameters,
    prepare: (args) => ({
      access: { kind: "none" },
      run({ outputLimit, scrub }): ToolOutput {
        const lines = linesFor(args, scrub);
        // A long transcript keeps its start and its end when the pipeline clips it.
        if (args.action === "read") return { text: lines.join("\n") || "That session is empty." };
        return { text: fitLines(lines, outputLimit, "There are more. Use search.") || "No session was found." };
      },
    }),
  });
}

function heading({ id, updated_at, title }: SessionRecord): string {
  return `${id} ${new Date(updated_at).toISOString().slice(0, 10)} ${title}`;
}

function transcribe(message: Message): string[] {
  if (message.role === "tool") return [];
  const calls = message.role === "assistant" ? message.calls : [];
  return [
    ...(message.text ? [`${message.role}: ${message.text}`] : []),
    ...calls.map(({ name, args }) => `(${name} ${oneLine(JSON.stringify(args), 100)})`),
  ];
}
