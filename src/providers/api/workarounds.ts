// No server lists the fields that it rejects, so kolk learns them from its errors.
import { imagesOf } from "../../protocol/messages.ts";
import type { ProviderError } from "../errors.ts";
import type { WireRequest, Workaround } from "./wire.ts";

interface Rule {
  workaround: Workaround;
  /** Matches the server's message. */
  sign: RegExp;
  /** Whether the workaround would change this request. */
  applies(request: WireRequest): boolean;
  /** Some servers answer this mistake with a 500. */
  evenIfTransient?: boolean;
  /** Completes a sentence that starts with the model's name. */
  notice?: string;
}

const isChat = ({ profile }: WireRequest): boolean => profile.api === "chat";
const isResponses = ({ profile }: WireRequest): boolean => profile.api === "responses";
const hasReasoning = ({ messages }: WireRequest): boolean =>
  messages.some((message) => message.role === "assistant" && message.sealed);
const BAD_REASONING =
  /reasoning_(?:content|details)|encrypted.content|signature|thinking.{0,30}block|["'`.]reasoning["'`]|\brs_\w/i;

/** The first match that is not yet in use wins. */
const RULES: readonly Rule[] = [
  { workaround: "responses", sign: /\/responses\b|responses API/i, applies: isChat },
  {
    workaround: "no responses",
    sign: /returned (?:404|405|501)/,
    applies: ({ workarounds }) => workarounds.has("responses"),
    evenIfTransient: true,
  },
  {
    workaround: "all reasoning",
    sign: /reasoning_content.*(?:passed back|missing|required)|missing.*reasoning_content/i,
    applies: isChat,
  },
  { workaround: "no old reasoning", sign: BAD_REASONING, applies: hasReasoning },
  { workaround: "no reasoning", sign: BAD_REASONING, applies: hasReasoning },
  {
    workaround: "no images",
    sign: /image|vision|multi-?modal|mmproj|role|content.*(?:string|type)/i,
    applies: ({ messages }) => messages.some((message) => imagesOf(message).length),
    evenIfTransient: true,
    notice: "was not sent the images, because its server rejects them. Choose a vision model with -m or /model.",
  },
  { workaround: "no usage", sign: /stream_options|include_usage/, applies: isChat, evenIfTransient: true },
  {
    workaround: "no temperature",
    sign: /temperature|top_p/i,
    applies: ({ temperature, profile }) => (temperature ?? profile.options.top_p) !== undefined,
    notice: "does not accept a temperature, so none is sent.",
  },
  // OpenAI summarises reasoning only for verified organisations.
  { workaround: "no summary", sign: /summar(?:y|ies)/i, applies: isResponses },
  { workaround: "no cache key", sign: /prompt_cache_key/, applies: isResponses },
  {
    workaround: "no thinking",
    sign: /effort to .none./,
    applies: isChat,
    notice: "supports tools here only with thinking off, so thinking is disabled.",
  },
  {
    workaround: "no effort",
    sign: /reasoning|thinking|effort|output_config|encrypted.content/i,
    applies: ({ level, profile }) => (level ?? profile.thinking) !== undefined,
    notice: "does not accept this thinking level, so its default is used.",
  },
  {
    workaround: "no output limit",
    sign: /max_(?:completion_|output_)?tokens/,
    applies: ({ profile }) => profile.api === "messages" || profile.service !== undefined,
  },
];

/** Returns the change that may make the server accept this request, and what to tell the user about it. */
export function workaroundFor(
  { fault, message, facts }: ProviderError,
  request: WireRequest,
): Pick<Rule, "workaround" | "notice"> | undefined {
  // kolk's own advice and the server's address must not match.
  const said = `returned ${facts.status}: ${facts.detail ?? message}`;
  return RULES.find(({ workaround, sign, applies, evenIfTransient }) =>
    (fault === "rejected" || (fault === "transient" && evenIfTransient)) && !request.workarounds.has(workaround) &&
    sign.test(said) && applies(request)
  );
}

/** Whether the server objects to one image, and not to images as such. */
export function rejectsImage({ fault, facts: { detail = "" } }: ProviderError): boolean {
  return fault === "rejected" && /image/i.test(detail) &&
    /exceed|dimension|pixels|too (?:large|big|small)|corrupt|not process|image (?:data|format)|unsupported image/i.test(
      detail,
    );
}
