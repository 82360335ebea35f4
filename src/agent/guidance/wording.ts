// The words by which a request is read: English, and the commonest verbs of a few other languages.

const anyOf = (...patterns: (RegExp | string)[]): RegExp =>
  new RegExp(patterns.map((pattern) => typeof pattern === "string" ? pattern : pattern.source).join("|"), "iu");
/** Words that start with one of these. */
const stems = (list: string): string => `(?<!\\p{L})(?:${list})`;
/** Where a verb is an order. */
const ordering = (verbs: string): string =>
  `(?:^|[.,;:!?]\\s+|\\n|\\b(?:please|and|then|now|also|you|let's) )(?:${verbs})\\b(?! (?:me|sure|sense)\\b)`;

const ADDING = "add|append|insert|include|expose|ignore";
const REMOVING = "remove|delete|drop|rename|replace|move|inline|extract|merge";
const ALTERING = "fix|change|update|refactor|set|bump|convert|correct|rewrite|mend|undo|revert";
const MAKING = "write|create|make|implement|extend|export|use|get|handle|put|document";

const ADDS_ABROAD = anyOf(stems("añad|agreg|adicion|ajout|füge|добав"), "添加|增加|追加");
const REMOVES_ABROAD = anyOf(stems("elimin|borra|quita|remov[ae]r? |supprim|entfern|lösch|удал"), "删除|移除|削除");
const ALTERS_ABROAD = anyOf(stems("arregl|corrig|cambia|behebe|korrigier|ändere|исправ|измени"), "修复|修改|修正");

export const ORDERS = anyOf(ordering([ADDING, REMOVING, ALTERING, MAKING].join("|")));
export const ORDERS_ABROAD = anyOf(ADDS_ABROAD, REMOVES_ABROAD, ALTERS_ABROAD);
export const ADDS = anyOf(
  ordering(ADDING),
  /^also\b|\b(?:write|create) (?:a|an|another|some) (?!(?:new )?file)/,
  ADDS_ABROAD,
);
export const ALTERS = anyOf(ordering(`${REMOVING}|${ALTERING}`), /\binstead\b/, REMOVES_ABROAD, ALTERS_ABROAD);
export const DUPLICATES = /\boverload/i;
export const TAKES_BACK = /^(?:please )?(?:undo|revert)\b/i;
export const RUNS = anyOf(/^(?:please |can you |could you |now )?(?:run|execute|install|build|start|commit)\b/);

/** What follows a verb of removal, up to where the sentence turns to something else. */
export const REMOVAL = new RegExp(
  `(?:\\b(?:${REMOVING}|rid of)\\b|${REMOVES_ABROAD.source})(.*?)(?=[.;!?]\\s|\\b(?:but|keep|leave|except|not|without|so|because)\\b|$)`,
  "gimu",
);

export const QUESTION = anyOf(
  /^(?:please |can you |could you )?(?:what|which|who|whose|where|when|why|how|is|are|does|do (?:we|i|you)|did|should)\b/,
  /^(?:please |can you |could you )?(?:explain|describe|show|tell|list|summari[sz]e|review|find|compare|give me|suggest)\b/,
  /^(?:¿|expl[ií][cq]|descr[ie]|décri|erkl[aä]r|beschreib|объясни|опиши|расскажи)|解释|说明一下|是什么|説明して/,
);
export const FORBIDS = /\b(?:do not|don't|without) (?:chang|edit|touch|modify)\w* (?:any|the files|the code|it\b)/i;
export const COMPLAINS = /\b(?:bug|wrong|broken?|fail\w*|crash\w*|should|instead of|incorrect|doesn't work)\b/i;
export const FAILURE = /\b(?:fail\w*|broke\w*|red|pass(?:ing)?|green|errors?)\b/i;
export const CHECKS = /\b(?:tests?|specs?|build|ci|lint\w*|compil\w+)\b|\b[Tt]est[A-Z_]\w+/i;
export const TEST_WORK =
  /\b(?:add|write|create|update|extend|change|adjust|remove|delete|rewrite)\b[^.]{0,40}\b(?:tests?|specs?)\b|\btests? (?:is|are) (?:wrong|outdated)|\brename\b/i;
export const SPARES_TESTS = /\b(?:without|not|n't|never) (?:chang|edit|touch|modify)\w* (?:the |any )?tests?\b/i;
