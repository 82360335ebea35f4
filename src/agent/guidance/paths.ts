const USUAL_ENDING =
  /\.(?:[cm]?[jt]sx?|py|sh|c|h|[ch]pp|cs|go|rs|rb|java|kt|swift|php|lua|html|css|sql|json|ya?ml|toml|ini|xml|csv|md|txt)$/;
/** Chinese and Japanese put no space around a path. */
const AMID_SCRIPT = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]*([\w@~/-][\w@.~/-]*\.\w+)(?:[^\w@.~/-].*)?$/u;

/** The words of a text that look like the path of a file. */
export function pathsIn(text: string): string[] {
  const words = text.match(/[\p{L}\p{N}_@.~/-]+/gu) ?? [];
  return [
    ...new Set(
      words.map((word) => word.replace(AMID_SCRIPT, "$1").replace(/\.+$/, "").replace(/^(?:\.\/|@)/, "")).filter(
        looksLikePath,
      ),
    ),
  ];
}

export function looksLikePath(word: string): boolean {
  return /^[\p{L}\p{N}_@.~/-]*(?:\.[a-z][a-z\d]{0,9}|\b(?:Makefile|Dockerfile|LICENSE|README))$/u.test(word) &&
    !/^(?:e\.g|i\.e)$|^\/\//.test(word);
}

/** Of a path that is not there: `user.name` is spelt like one too, and so is `Node.js`. */
export function looksLikeFile(path: string): boolean {
  return !/^[A-Z]\w*\.js$/.test(path) && (USUAL_ENDING.test(path) || /^[^.]*$|^\.|\//.test(path));
}

export function isTestFile(path: string): boolean {
  return /(?:^|\/)(?:tests?|specs?|__tests__)\/|(?:^|[/._-])(?:tests?|spec)(?:[._-][^/]*)?\.\w+$|Tests?\.\w+$/.test(
    path,
  );
}

/** The paths that a request wants made. In "add .env to .gitignore" or "make .btn blue in a.css" there is none. */
export function pathsToMake(text: string, exists: (path: string) => boolean): string[] {
  const paths = pathsIn(text);
  const isWanted = (path: string): boolean =>
    !/^\.[^/]*$/.test(path) || paths.length === 1 ||
    new RegExp(`\\b(?:create|new|file|to|into|in) (?:an? |the )?\`?${RegExp.escape(path)}`, "i").test(text);
  return paths.filter((path) => !exists(path) && looksLikeFile(path) && isWanted(path));
}
