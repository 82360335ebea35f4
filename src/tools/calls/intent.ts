export type Intent = "action" | "quotation" | "unclear";

const SHOWS =
  /\b(?:for (?:example|instance|reference|illustration)|e\.g\.|(?:an|one|this|another) example(?![.\w])|examples?:|looks? (?:something )?like|would (?:be|look|send|use|call|write)|you (?:could|would|might)|hypothetical|(?:format|syntax) (?:is|for|of)|(?:contains|says|reads|shows)(?: this| the following)?(?: \w+)?:|(?:not|never|won't|don't|didn't) (?:going to )?(?:run|call|execute|send|make))/i;
const TAKES_BACK =
  /\b(?:(?:only|just|merely|is) an? (?:example|illustration|sample)|(?:not|n't|never) (?:actually |yet |been |going to )*(?:run|ran|execut\w+|call\w*|appl\w+|made|sent|do(?:ne|ing)?) ?(?:it|this|that|anything|any|\.)|nothing (?:was|has been) (?:run|changed)|(?:shall|should) I (?:go|proceed|run|apply|do|make)|(?:like|want) me to (?:go|proceed|run|apply|do|make)|please confirm)/i;
const MAY_SHOW =
  /\b(?:examples?|sample|template|format|syntax|like (?:this|so)|such as|you can|if you|could|would|might|earlier|previous(?:ly)?|log(?:ged)?|was|were)\b(?![.-]\w)/i;
const DOES =
  /\b(?:I'll|I will|I'm going to|I am going to|let me|let's|now I|I need to)\b(?! (?:show|explain|illustrate|demonstrate|give))/i;

/**
 * Whether a call in a reply's text is meant to run, by the words just before and after it. One that is `plain`,
 * in a model's own markup and outside a code block, runs unless they say otherwise.
 */
export function intentOf(before: string, after: string, plain: boolean): Intent {
  const lead = before.trimEnd().slice(-400).replaceAll("’", "'").split(/(?<=[.!?])\s+(?=[A-Z])|\n\s*\n/).at(-1) ?? "";
  if (SHOWS.test(lead) || TAKES_BACK.test(after.slice(0, 400).replaceAll("’", "'"))) return "quotation";
  return plain || DOES.test(lead) || !MAY_SHOW.test(lead) ? "action" : "unclear";
}
