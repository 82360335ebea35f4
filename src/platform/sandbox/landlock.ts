import { checkSyscall, cString, type Libc, openLibc, SYSCALL, words } from "./libc.ts";

/** Landlock denies whatever no grant covers. A grant on a folder covers everything below it. */
export interface Grant {
  path: string;
  access: "list" | "read" | "write" | "connect";
}

export interface Restrictions {
  abi: number;
  grants: readonly Grant[];
  network: "allow" | "deny";
}

/** The first version of Landlock that controls each of these. */
export const ABI_WITH = { moves: 2, truncation: 3, scopes: 6, unixSockets: 9 };

const WRITE_FILE = 1 << 1;
const READ_FILE = 1 << 2;
const READ_DIR = 1 << 3;
/** This covers removing entries, and creating folders, files, sockets, pipes and links. */
const CHANGE_ENTRIES = 0b1_0111_1011_0000;
const MAKE_DEVICES = 0b1000_0100_0000;
const REFER = 1 << 13;
const TRUNCATE = 1 << 14;
const RESOLVE_UNIX = 1 << 16;
const FILE_RIGHTS = WRITE_FILE | READ_FILE | TRUNCATE | RESOLVE_UNIX;

const RIGHTS: Record<Grant["access"], number> = {
  list: READ_DIR,
  read: READ_FILE,
  write: READ_FILE | WRITE_FILE | CHANGE_ENTRIES | REFER | TRUNCATE,
  connect: RESOLVE_UNIX,
};

const SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11;
const ASK_VERSION = 1;
const RULE_PATH_BENEATH = 1;
const AT_FDCWD = -100;
const O_PATH_CLOEXEC = 0o12000000;
const RESOLVE_NO_SYMLINKS = 4;

export function landlockAbi(): number {
  const libc = openLibc();
  try {
    return Math.max(0, libc.call(SYSCALL.landlockCreateRuleset, 0, 0, ASK_VERSION));
  } finally {
    libc.close();
  }
}

/** Permanently restricts the calling thread and its children. */
export function enterLandlock(libc: Libc, { abi, grants }: Restrictions): void {
  const handled = WRITE_FILE | READ_FILE | READ_DIR | CHANGE_ENTRIES | MAKE_DEVICES |
    (abi >= ABI_WITH.moves ? REFER : 0) |
    (abi >= ABI_WITH.truncation ? TRUNCATE : 0) |
    (abi >= ABI_WITH.unixSockets ? RESOLVE_UNIX : 0);
  const attributes = words(handled, 0, abi >= ABI_WITH.scopes ? SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS : 0);
  const ruleset = checkSyscall(
    libc.call(SYSCALL.landlockCreateRuleset, attributes, attributes.length),
    "a Landlock ruleset",
  );
  for (const { path, access } of grants) allow(libc, ruleset, path, RIGHTS[access] & handled);
  checkSyscall(libc.call(SYSCALL.landlockRestrictSelf, ruleset), "to apply the Landlock rules");
}

/** A grant that fails is skipped, which can only make the sandbox stricter. */
function allow(libc: Libc, ruleset: number, path: string, rights: number): void {
  // A running command may have replaced the path with a symlink, to get access to its target.
  const how = words(O_PATH_CLOEXEC, 0, RESOLVE_NO_SYMLINKS);
  const file = libc.call(SYSCALL.openat2, AT_FDCWD, cString(path), how, how.length);
  if (file < 0) return;
  const add = (mask: number): boolean =>
    libc.call(SYSCALL.landlockAddRule, ruleset, RULE_PATH_BENEATH, words(mask, file)) === 0;
  // Rights over entries are valid only for folders.
  if (!add(rights)) add(rights & FILE_RIGHTS);
  libc.call(SYSCALL.close, file);
}
