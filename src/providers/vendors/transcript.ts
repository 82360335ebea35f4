import { attachmentsOf, fullText, type Message } from "../../protocol/messages.ts";
import { wholeCharacters } from "../../util/text.ts";

const TOOL_CHARS = 2000;
const CALL_CHARS = 1000;
/** The largest share of the limit that one message may use. */
const MESSAGE_SHARE = 1 / 4;

/**
 * Renders the history as text of at most about `limit` characters, for a CLI that cannot be given messages. If it is
 * too long, the first message, the newest messages and the notes (which are attached only once) are kept.
 */
export function transcriptOf(messages: readonly Message[], limit: number): string {
  const most = Math.floor(limit * MESSAGE_SHARE);
  // Skip the filler messages that kolk inserts to keep the roles alternating.
  const detail = messages.filter((message) => message.role !== "assistant" || message.model || message.calls.length);
  const [first = "", ...later] = detail.map((message) => shortened(entryFor(message), most));
  const whole = [first, ...later].join("\n\n");
  if (whole.length <= limit) return whole;
  const attached = messages.flatMap(attachmentsOf).filter(({ kind }) => kind === "notes");
  const notes = shortened([...new Map(attached.map(({ source, text }) => [source, text])).values()].join("\n\n"), most);
  let room = limit - first.length - notes.length;
  const start = later.findLastIndex((entry) => (room -= entry.length + 2) < 0) + 1;
  return [notes, first, `[${start} messages are left out here.]`, ...later.slice(start)].filter(Boolean).join("\n\n");
}

function entryFor(message: Message): string {
  switch (message.role) {
    case "user":
      return `[user]\n${fullText(message)}`;
    case "tool":
      return `[result${message.ok ? "" : ", failed"}]\n${shortened(message.text, TOOL_CHARS)}`;
    case "assistant": {
      const calls = message.calls.map(({ name, args }) =>
        `[call] ${name} ${shortened(JSON.stringify(args), CALL_CHARS)}`
      );
      return [...message.text ? [`[assistant]\n${message.text}`] : [], ...calls].join("\n");
    }
  }
}

function shortened(text: string, limit: number): string {
  const half = Math.floor(limit / 2);
  return text.length <= limit ? text : wholeCharacters(`${text.slice(0, half)}\n[…]\n${text.slice(-half)}`);
}
