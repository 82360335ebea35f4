import { identifiersIn, keywordsIn } from "../terms.ts";

const CHAT_WORDS = new Set(
  ("hi hello hey hiya howdy yo good morning afternoon evening night day today thanks thank thx cheers lot ok okay yes " +
    "yeah yep nope sure great nice cool fine perfect awesome bye goodbye later go going ahead continue proceed stop " +
    "wait try sounds looks right wrong well kolk friend everyone help job sorry keep carry next sup " +
    "worked working hope doing never mind lgtm looking forward appreciate appreciated cheers np nah yup wow oh ah hmm " +
    "excellent amazing brilliant super love exactly indeed understood understand agreed sense anything everything nothing " +
    "really actually pretty quite things stuff all alright welcome ready back thing once bit little words terms simple " +
    "simpler simply shorter longer brief briefly detail details elaborate rephrase repeat clarify summarize summarise " +
    "summary recap far mean meant said say know think " +
    "hola gracias buenos días olá oi obrigado obrigada bom dia boa tarde bonjour salut merci hallo danke ciao grazie " +
    "halló takk 你好 谢谢").split(" "),
);

/** About the assistant or the conversation, and not about the project. */
const META = new RegExp(
  [
    String.raw`\b(?:who|what|how) (?:are|r) (?:you|u)\b`,
    String.raw`\b(?:what|which) (?:\w+ ){0,2}(?:can|do|are|did|have|were) you\b`,
    String.raw`\byour (?:name|model|tools|capabilities|instructions|purpose|last|previous|answer|reasoning)\b`,
    String.raw`\b(?:about yourself|who (?:made|built|created) you|are you (?:an?|there|sure))\b`,
    String
      .raw`\b(?:our|this|the) (?:conversation|chat) ?(?:so far)?\W*$|\bwhat did (?:i|we) (?:just )?(?:ask|say|do|talk|discuss)`,
    String.raw`\b(?:what|which) (?:\w+ )?(?:model|llm|version) (?:is this|am i (?:talking|using|speaking))`,
    String.raw`\b(?:tell me a joke|what time is it|how (?:do|can) i use (?:you|kolk))\b`,
  ].join("|"),
  "i",
);
/** What follows it is the subject, though it asks about "you". */
const ASKS_ABOUT = /\b(?:tell me|know|say|think) (?:about|of) (?!you)/i;
/** A longer prompt may hold such a phrase beside a real question. */
const MOST_META_KEYWORDS = 3;

/** Whether code could help with a prompt. It cannot with a greeting, a yes, or a question about the assistant. */
export function mayNeedCode(prompt: string): boolean {
  if (identifiersIn(prompt).length || /\w[./]\w+\b(?<![a-z]\.[a-z])/i.test(prompt)) return true;
  const { length } = keywordsIn(prompt).filter((word) => !CHAT_WORDS.has(word));
  return length > (META.test(prompt) && !ASKS_ABOUT.test(prompt) ? MOST_META_KEYWORDS : 0);
}
