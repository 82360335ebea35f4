export type Intent = "action" | "quotation" | "unclear";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

/** Before a call, these phrases mean that it is only an example. */
const SHOWS = anyOf(
  /\bfor (?:example|instance|reference|illustration)|\be\.g\.|\b(?:an|one|this|another) example(?![.\w])|\bexamples?:/,
  /\blooks? (?:something )?like (?:this|so)(?! \w)|\b(?:I'd(?! (?:be (?:happy|glad)|like to|better)\b)|(?:I|you|it|call) (?:would|could|might))\b|\bhypothetical/,
  /\b(?:not|never|won't|don't|didn't) (?:going to )?(?:run|call|execute|send|make)\b/,
  /\b(?:once|if|when|after|until) you\b|\byour (?:ok|approval|permission|confirmation|consent|go-ahead)\b|\?\s*$/,
);

const STEP =
  "(?:updat|chang|fix|edit|writ|creat|add|remov|delet|renam|replac|read|runn?|check|search|list|apply|mak|sett?|sav|bump|rais|lower|switch|call)";

/** Before a call, these phrases mean that the model is taking a step. */
const DOES = anyOf(
  /\b(?:I'll|I will|I'm going to|I am going to|let me|let's|now I|(?:I|we) need to)\b(?! (?:show|explain|illustrate|demonstrate|give|quote))/,
  new RegExp(
    `^(?:(?:ok|okay|sure|certainly|now|next|then|first|and|so|finally|I'm|I am)\\W+)*(?:$|${STEP}(?:e|ing)?\\b)`,
  ),
  new RegExp(`, so ${STEP}ing\\b`),
  // This matches one of several steps, such as "Next, the tests:".
  /^(?:(?:and|also|first|second|then|next|now|last|finally),? )+(?:for |in )?(?:the|its|our) (?!.*\b(?:is|are|was|were|form(?:at)?|syntax|calls?|model|reply|output|example|log)\b)[^:]{1,60}:$/,
  /^here(?:'s| is) (?:the|my) (?:edit|fix|change|update|corrected|(?:JSON for a )?(?:tool |function )?call)\b/,
  /\b(?:voy a|vou|je vais|ich werde)\b|我将|我来|让我|我会|сейчас/,
);

/** A finished sentence that promises a step. What else it says is then about the task, and not about the call. */
const PROMISES = new RegExp(
  `\\b(?:I'll|I will|I'm going to|let me|let's) (?:(?:now|first|just|go ahead and) )*(?:${STEP}|us)e?\\b.*[.!]$`,
  "i",
);
const HEDGES = anyOf(
  /^(?:for (?:example|instance)|once|if|when|after)\b|\bexample (?:of|(?:\w+ )?call)|\bhypothetical|\byour (?:ok|approval|permission|confirmation|consent|go-ahead)\b/,
  /\byou(?:'re|'d|'ve| (?:confirm|approve|agree|say|give|want|wish|like|allow|ask|tell|are|have))\b/,
  /\bI(?:'d|'ll|'m| would| will| am)? (?:not|never|won't|wouldn't) (?:going to )?(?:run|call|execute|send|make)\b/,
  /\b(?:what|how) (?:I'd|(?:I|it|(?:the|a) call) (?:would|could|might))\b/,
);

/** A finished sentence that is about the text below it. */
const POINTS = anyOf(
  /\b(?:the following|below|as follows|here(?:'s| is| are)|this is (?:what|how))\b|(?:\bnot|\bnever|n't) do this\b/,
  /\b(?:this|these) (?:tool |function )?(?:calls?|json|snippet|block|format|syntax|payload)\b/,
);

/** Before a call without markup, these words mean that it may be only an example. */
const MAY_SHOW =
  /\b(?:examples?|sample|template|usage|you can|could|would|might|earlier|previous(?:ly)?|log(?:ged)?)\b(?![.-]\w)/i;

/** After a call, these words withdraw it, ask for a decision, or discuss it. */
const RETRACTS = anyOf(
  /\?|\b(?:wait(?:ing)?|ignor\w+|disregard|confirm|approv\w+|(?:reply|say|type) \W?(?:yes|ok|go)|example|illustration)\b(?![.-]\w)/,
);

/** After a call, these words may withdraw it, or only say what it leaves alone. */
const DENIES = /\b(?:not|no|never|nothing|but)\b(?![.-]\w)|n't\b/i;

const AWAITS_RESULT =
  /\b(?:(?:I'll|I will|let me|let's|I'm) )?wait(?:ing)? for the (?:\w+ )?(?:results?|output)\b[.…]*/gi;

/** What marks a line as a heading or as one of several steps. */
const HEADING = /^(?:#+ +)?(?:step \d+[:.] +)?/i;

const PLEASANTRY =
  /\b(?:(?:is there|would you like|do you need)[^.?!\n]{0,30} anything else|(?:please )?let me know if (?:you need|there)|feel free)[^.?!\n]*[.?!]?/gi;

const IN_PROGRESS = new RegExp(`^(?:I'm |I am )?(?:now )?${STEP}ing\\b`, "i");

/** After a call, these phrases say what it does or what comes next. */
const CONTINUES = anyOf(
  /^(?:(?:this|that|it)(?:'s|'ll)? |I(?:'ve|'ll| have| will)\b|the .{1,60}\b(?:now|has been|have been|will)\b)/,
  /^(?:done|there|then|after|once (?:this|that|it)|now|next|let me know)\b/,
  new RegExp(`^${STEP}ed\\b`),
);

/**
 * Decides from the surrounding words whether a call in a reply's text is meant to run. In doubt, it does not run. A
 * `plain` call is in the model's own markup and outside a code block.
 */
export function intentOf(before: string, after: string, plain: boolean): Intent {
  const lead = tidy(before.slice(-600));
  const sequel = tidy(after.slice(0, 600)).replace(PLEASANTRY, "").replace(AWAITS_RESULT, "").trim();
  const last = lead.split(/(?<=[.!?。])\s+(?=\p{Lu})|\n+/u).at(-1)?.replace(HEADING, "") ?? "";
  const promised = plain && PROMISES.test(last) && !HEDGES.test(last);
  if ((SHOWS.test(last) && !promised) || RETRACTS.test(sequel)) return "quotation";
  if (DENIES.test(sequel)) return plain ? "unclear" : "quotation";
  // A sentence that leads into the call must announce an action. A finished sentence need not.
  const announced = last !== "" && DOES.test(last);
  const acts = !last || announced || (/[.!。]$/.test(last) && !POINTS.test(last) && (plain || !MAY_SHOW.test(lead)));
  return acts && (announced || !sequel || CONTINUES.test(sequel) || IN_PROGRESS.test(sequel)) ? "action" : "unclear";
}

function tidy(text: string): string {
  return text.replaceAll("’", "'").replace(/[*_]{2}/g, "").trim();
}
