const FOLDER = /(?:^|\/)(?:tests?|specs?|testing|__tests__|__mocks__|__snapshots__|testdata|e2e|[\w.]+\.tests?)\//i;
const NAME = /(?:^|[/._-])(?:tests?|spec)(?:[._-][^/]*)?\.\w+$|(?:^|\/)conftest\.py$|\.bats$/i;
/** As Java, C# and PHP name them. The capital tells `CartTest` from `latest`. */
const CLASS_NAME = /(?:Tests?|TestCase|Spec)\.\w+$/;

/** Whether a path is that of a test, or of a test's helper or data. */
export function isTestFile(path: string): boolean {
  return FOLDER.test(path) || NAME.test(path) || CLASS_NAME.test(path);
}
