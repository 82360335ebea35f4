const VERSION = /^(\d+\.\d+\.\d+)(?:-([0-9a-z]+(?:\.[0-9a-z]+)*))?$/;

/** As 1.2.3 or 1.2.3-rc.1. */
export function isVersion(text: string): boolean {
  return VERSION.test(text);
}

/** Negative when `a` is the older. A pre-release is older than its release. */
export function compareVersions(a: string, b: string): number {
  const [[aMain = "", aTag], [bMain = "", bTag]] = [a.split("-"), b.split("-")];
  const { compare } = new Intl.Collator("en", { numeric: true });
  return compare(aMain, bMain) || (aTag && bTag ? compare(aTag, bTag) : Number(!aTag) - Number(!bTag));
}
