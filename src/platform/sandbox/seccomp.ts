// Blocks the system calls that would let a command do what this kernel's Landlock cannot restrict.
import { ABI_WITH, type Restrictions } from "./landlock.ts";
import { AUDIT_ARCH, checkSyscall, type Libc, SYSCALL, words } from "./libc.ts";

/** Classic BPF. A jump says how many instructions it skips. */
type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
const ALLOW: Instruction = [RETURN, 0, 0, 0x7fff0000];
const EACCES: Instruction = [RETURN, 0, 0, 0x50000 | 13];
/** Programs assume an old kernel on this error, and fall back to calls that the filter can inspect. */
const ENOSYS: Instruction = [RETURN, 0, 0, 0x50000 | 38];

const OFFSET = { number: 0, convention: 4, arguments: 16 };
const X32_CALLS = 0x40000000;
const [AF_UNIX, SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK] = [1, 1, 5, 0xf];
const [O_TRUNC, O_ACCMODE] = [0o1000, 0o3];
const [PR_SET_SECCOMP, SECCOMP_MODE_FILTER] = [22, 2];

/** Permanently filters the system calls of this thread and its children. */
export function enterSeccomp(libc: Libc, { abi, network }: Restrictions): void {
  const rules = [
    ...(network === "deny" ? socketRules(abi) : []),
    ...(abi < ABI_WITH.truncation ? truncationRules() : []),
  ];
  if (!rules.length) return;
  const program = [...bypassRules(), ...rules, ALLOW];
  const code = words(...program.map(encode));
  const header = words(program.length, libc.addressOf(code));
  checkSyscall(libc.call(SYSCALL.prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header), "a seccomp filter");
}

/** The 32-bit ABIs number their calls differently, and io_uring performs actions without system calls. */
function bypassRules(): Instruction[] {
  return [
    [LOAD, 0, 0, OFFSET.convention],
    [IF_EQUAL, 1, 0, AUDIT_ARCH],
    ENOSYS,
    [LOAD, 0, 0, OFFSET.number],
    [IF_AT_LEAST, 0, 1, X32_CALLS],
    ENOSYS,
    ...[SYSCALL.ioUringSetup, SYSCALL.ioUringEnter, SYSCALL.ioUringRegister].flatMap((call) => onCall(call, [ENOSYS])),
  ];
}

function socketRules(abi: number): Instruction[] {
  const onlyUnix = [argument(0), ...when(AF_UNIX, [ALLOW]), EACCES];
  if (abi >= ABI_WITH.unixSockets) {
    return [...onCall(SYSCALL.socket, onlyUnix), ...onCall(SYSCALL.socketpair, onlyUnix)];
  }
  // Runtimes use a connected pair as a pipe. A datagram pair could still send to any path.
  const onlyConnected: Instruction[] = [
    argument(1),
    [AND, 0, 0, SOCK_TYPE_MASK],
    ...when(SOCK_STREAM, onlyUnix),
    ...when(SOCK_SEQPACKET, onlyUnix),
    EACCES,
  ];
  return [...onCall(SYSCALL.socket, [EACCES]), ...onCall(SYSCALL.socketpair, onlyConnected)];
}

/** Allows truncation only by opening a file for writing, which every Landlock version controls. */
function truncationRules(): Instruction[] {
  const unlessWriting = (flags: number): Instruction[] => [
    argument(flags),
    [AND, 0, 0, O_TRUNC | O_ACCMODE],
    ...when(O_TRUNC, [EACCES]),
    ...when(O_TRUNC | O_ACCMODE, [EACCES]),
    ALLOW,
  ];
  return [
    ...onCall(SYSCALL.truncate, [EACCES]),
    ...onCall(SYSCALL.open, unlessWriting(1)),
    ...onCall(SYSCALL.openat, unlessWriting(2)),
    ...onCall(SYSCALL.openat2, [ENOSYS]),
  ];
}

/** `verdict` must return on every path, because it may overwrite the loaded call number. */
function onCall(number: number | undefined, verdict: Instruction[]): Instruction[] {
  return number === undefined ? [] : when(number, verdict);
}

function when(value: number, then: Instruction[]): Instruction[] {
  return [[IF_EQUAL, 0, then.length, value], ...then];
}

function argument(index: number): Instruction {
  return [LOAD, 0, 0, OFFSET.arguments + 8 * index];
}

function encode([code, skipIfTrue, skipIfFalse, operand]: Instruction): bigint {
  return BigInt(code) | BigInt(skipIfTrue) << 16n | BigInt(skipIfFalse) << 24n | BigInt(operand) << 32n;
}
