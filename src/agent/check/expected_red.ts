// Requests that are fulfilled although the tests are red. In doubt a request is neither, and red is a failure.

const ASKS =
  /(?:^|[.,;!?]\s+|\band )(?:please )?(?:why|which|what|where|how many|explain|list|summari[sz]e|(?:tell|show) me)\b/im;
const ORDERS_TEST =
  /\b(?:write|add|create)(?: [\w-]+){0,3} (?:(?:failing|red)(?: \w+)? (?:tests?|specs?)|(?:tests?|specs?)(?: cases?)? (?:that|which) (?:fails?|reproduces?))\b/i;
const ORDERS_CODE =
  /\b(?:fix|mend|repair|resolve|solve|correct|implement|change|update|edit|refactor|rename|remove|make|get|ensure|pass|green|then)\b/i;
const PROHIBITION = /(?:\bnot|n['’]t|\bnever|\bwithout)\b[^.,;!?\n]*/gi;

function ordersCode(request: string): boolean {
  return ORDERS_CODE.test(request.replace(PROHIBITION, ""));
}

/** As in "Which tests fail, and why?". */
export function onlyAsks(request: string): boolean {
  return ASKS.test(request) && !ordersCode(request) && !/\b(?:add|write|create)\b/i.test(request);
}

/** As in "Write a failing test for this bug, and do not fix it yet". */
export function wantsOnlyFailingTest(request: string): boolean {
  return ORDERS_TEST.test(request) && !ordersCode(request);
}
