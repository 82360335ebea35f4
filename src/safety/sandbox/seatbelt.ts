// Translates bounds into a Seatbelt profile. The last matching rule wins, and only real paths match.
import { basename, dirname, isWithin } from "../../platform/paths.ts";
import { type Bounds, outermost } from "./bounds.ts";

const BASE = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec process-fork file-read* sysctl-read user-preference-read ipc-posix* pseudo-tty)",
  "(allow signal process-info* (target same-sandbox))",
  // This sysctl reveals any process's environment, and kolk's contains its keys.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  '(allow file-write* file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|dtracehelper|fd/[0-9]+)$"))',
  // Apple's bash ignores TMPDIR for here-documents.
  '(allow file-write* (regex #"^/private(/var)?/tmp/sh-thd-?[0-9]+$"))',
];

/** Only these are allowed, because others, such as the one behind `open`, start programs outside the sandbox. */
const SERVICES = [
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.system.notification_center",
  "com.apple.system.logger",
  "com.apple.logd",
  "com.apple.bsd.dirhelper",
  "com.apple.cfprefsd.agent",
  "com.apple.cfprefsd.daemon",
  "com.apple.FSEvents",
];

/** Name lookups and certificate checks need these. */
const NETWORK_SERVICES = [
  "com.apple.SystemConfiguration.configd",
  "com.apple.SystemConfiguration.DNSConfiguration",
  "com.apple.networkd",
  "com.apple.SecurityServer",
  "com.apple.trustd.agent",
  "com.apple.ocspd",
];

export function seatbeltProfile({ writable, hidden, exempt, readOnly, guarded, network }: Bounds): string {
  const locked = [...readOnly, ...guarded];
  // Renaming a folder would move its contents out from under their rule.
  const pinned = [...new Set([...hidden, ...locked].flatMap(foldersAbove))]
    .filter((folder) => writable.some((root) => isWithin(root, folder)));
  return [
    ...BASE,
    ...rule("allow mach-lookup", "global-name", SERVICES),
    ...network === "allow" ? networkRules(writable) : [],
    ...rule("allow file-write*", "subpath", writable),
    ...rule("deny file-read* file-write* file-link", "subpath", outermost(hidden)),
    ...rule("allow file-read-metadata", "literal", exempt.flatMap(foldersAbove)),
    ...rule("allow file-read* file-write* file-link", "subpath", exempt),
    ...rule("deny file-write* file-link", "subpath", locked),
    ...rule("deny file-write* file-link", "regex", guarded.map(inAnyCase)),
    ...rule("deny file-write-unlink", "literal", pinned),
  ].join("\n");
}

function networkRules(writable: readonly string[]): string[] {
  return [
    "(allow system-socket)",
    '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
    '(allow network-bind network-inbound (local ip "*:*"))',
    ...rule("allow network*", "subpath", writable),
    ...rule("allow mach-lookup", "global-name", NETWORK_SERVICES),
  ];
}

/** A rule without a filter would match everything, so no values produce no rule. */
function rule(action: string, filter: string, values: readonly string[]): string[] {
  const filters = values.map((value) => `(${filter} "${value.replace(/[\\"]/g, "\\$&")}")`);
  return filters.length ? [`(${action} ${filters.join(" ")})`] : [];
}

/** A file that does not exist yet could be created in another letter case, which most Mac disks take for the same name. */
function inAnyCase(path: string): string {
  const escape = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const name = escape(basename(path)).replace(
    /[a-z]/gi,
    (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`,
  );
  return `^${escape(dirname(path))}/${name}(/|$)`;
}

function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}
