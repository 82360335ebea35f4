export function isTestFile(path: string): boolean {
  return /(?:^|\/)(?:tests?|specs?|__tests__)\/|(?:^|[/._-])(?:tests?|spec)(?:[._-][^/]*)?\.\w+$|Tests?\.\w+$/.test(
    path,
  );
}
