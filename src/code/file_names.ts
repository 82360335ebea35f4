import { languageOf } from "./language.ts";

const TEST_FOLDER =
  /(?:^|\/)(?:tests?|specs?|testing|__tests__|__mocks__|__snapshots__|testdata|e2e|[\w.]+\.tests?)\//i;
const TEST_NAME = /(?:^|[/._-])(?:tests?|spec)(?:[._-][^/]*)?\.\w+$|(?:^|\/)conftest\.py$|\.bats$/i;
/** Java, C# and PHP name tests this way. The capital letter distinguishes `CartTest` from `latest`. */
const TEST_CLASS = /(?:Tests?|TestCase|Spec)\.\w+$/;

/** Extensions of text files that kolk has no grammar for. */
const OTHER_EXTENSION =
  /\.(?:jsonc?|md|mdx|rst|txt|csv|tsv|html?|xml|svg|ini|cfg|conf|env|properties|sql|s[ac]ss|less|vue|svelte|kts?|swift|lua|dart|exs?|pl|r|scala|zig|tf|proto|graphql|gradle|cmake|mk|mod|ps1|bat|zsh|tex)$/i;
export const WITHOUT_EXTENSION = /^(?:Makefile|Dockerfile|LICENSE|README|CODEOWNERS|Justfile|Procfile|\.[\w.-]+)$/;

/** Whether a word is spelled like a file. `user.name` and `@pytest.fixture` have a dot too, and `Node.js` is a name. */
export function isFileName(word: string): boolean {
  if (!/^[\p{L}\p{N}_@.~/()[\]+-]+$/u.test(word) || /^\/\/|^\.+$|^(?:Node|Vue|Next)\.js$/.test(word)) return false;
  const name = word.slice(word.lastIndexOf("/") + 1);
  return languageOf(name) !== undefined || OTHER_EXTENSION.test(name) || WITHOUT_EXTENSION.test(name) ||
    (word.includes("/") && /\.\w+$/.test(name));
}

/** Whether a path is that of a test, or of a test's helper or data. */
export function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path) || TEST_CLASS.test(path);
}
