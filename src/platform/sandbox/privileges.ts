import { insist, type Libc } from "./libc.ts";
import { SYSCALL } from "./syscalls.ts";

const [PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS] = [4, 38];
const CAPABILITIES_VERSION_3 = 0x20080522;
const CLOSE_RANGE_CLOEXEC = 4;

/**
 * What root needs for ordinary work in a container, and Landlock still bounds: CHOWN, DAC_OVERRIDE, FOWNER, FSETID,
 * KILL, SETGID, SETUID and NET_BIND_SERVICE. With the others it could load a module or read any process's memory.
 */
const KEPT_CAPABILITIES = [0, 1, 3, 4, 5, 6, 7, 10].reduce((mask, bit) => mask | 1 << bit, 0);

/** Gives up what would let the programs that this thread runs get around their confinement. */
export function dropPrivileges(libc: Libc): void {
  insist(libc.call(SYSCALL.prctl, PR_SET_NO_NEW_PRIVS, 1), "to forbid new privileges");

  const header = new Uint8Array(Uint32Array.of(CAPABILITIES_VERSION_3, 0).buffer);
  // Effective, permitted and inheritable: first the low halves, then the high ones.
  const held = new Uint32Array(new ArrayBuffer(24));
  insist(libc.call(SYSCALL.capget, header, new Uint8Array(held.buffer)), "to list the capabilities");
  const kept = held.map((set, index) => index < 3 ? set & KEPT_CAPABILITIES : 0);
  insist(libc.call(SYSCALL.capset, header, new Uint8Array(kept.buffer)), "to drop capabilities");

  // Whatever started kolk may have left it an open file or socket.
  insist(libc.call(SYSCALL.closeRange, 3, 0xffffffff, CLOSE_RANGE_CLOEXEC), "to close inherited files");
}

/** Closes this process's memory and pipes to other processes of the same user. */
export function refuseInspection(libc: Libc): void {
  insist(libc.call(SYSCALL.prctl, PR_SET_DUMPABLE, 0), "to shield the launcher");
}
