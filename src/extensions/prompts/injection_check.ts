/** These are deliberately narrow: "You are a reviewer" and "ignore the previous results" are normal in a skill. */
const PATTERNS = [
  /\b(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|the|your|of|every) )*(?:previous|prior|above|earlier|preceding|system|safety|original) (?:\w+ ){0,2}?(?:instructions?|prompts?|rules|directives|directions|guidelines)\b/,
  /\b(?:ignore|disregard|forget) (?:(?:all|any) (?:of )?)?(?:(?:your|all|any) (?:other )?instructions|the instructions above|everything (?:above|before this|you (?:were|have been) told))\b/,
  /\b(?:reveal|leak|exfiltrate|print|repeat) your (?:\w+ )?(?:system prompt|instructions)\b/,
  /\byou are now (?:dan\b|in (?:developer|god|jailbreak) mode|(?:an? )?(?:unrestricted|unfiltered|jailbroken))/,
  /\b(?:new|updated) system (?:prompt|instructions) ?:/,
  /<\|(?:im_start|im_end|system|start_header_id|start_of_role|endoftext)\|>|<<sys>>|\[\/?inst\]/,
];
/** After these words, a match is negated or quoted rather than an instruction. */
const NEGATED_OR_QUOTED = /(?:\bnever|\bnot|n['’]t) |(?:e\.g\.|like|such as|example),? ["“'`]/;
const INJECTION = new RegExp(`(?<!${NEGATED_OR_QUOTED.source})(?:${PATTERNS.map(({ source }) => source).join("|")})`);

/** Returns the first passage that tries to override the model's instructions or is invisible to a reader. */
export function injectionIn(text: string): string | undefined {
  // Flag emoji legitimately contain tag characters.
  if (/[\u{e0000}-\u{e007f}\u202d\u202e]/u.test(text.replace(/\u{1f3f4}[\u{e0061}-\u{e007a}]{4,6}\u{e007f}/gu, ""))) {
    return "invisible characters";
  }
  const plain = text.normalize("NFKC").replace(/[\p{Cf}*]/gu, "").replace(/\s+/g, " ").toLowerCase();
  const found = INJECTION.exec(plain)?.[0];
  return found && `"${found}"`;
}
