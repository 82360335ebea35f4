/** What it is, where a text is the sign-in of a vendor's own program. kolk sends such a token nowhere. */
export function subscriptionTokenIn(text: string): string | undefined {
  if (/(?<![\w-])sk-ant-(?:oat|ort|sid)/.test(text)) return "a Claude subscription token";
  return isOpenAiSignIn(text) ? "a ChatGPT subscription token" : undefined;
}

function isOpenAiSignIn(key: string): boolean {
  const [, claims] = /(?<![\w-])eyJ[\w-]*\.([\w-]+)\./.exec(key) ?? [];
  try {
    return claims !== undefined && atob(claims.replaceAll("-", "+").replaceAll("_", "/")).includes("openai.com");
  } catch {
    return false;
  }
}
