// The launcher process sandboxes itself once, and then starts commands, which inherit the sandbox at no cost.
import { messageOf } from "../../protocol/errors.ts";
import { writeAll } from "../files.ts";
import { type HeldProcess, spawnHeld } from "../process_groups.ts";
import { enterLandlock, type Restrictions } from "./landlock.ts";
import { launcherCommand, linesOf, type Report, type Request, toLine } from "./launcher_protocol.ts";
import { checkSyscall, type Libc, openLibc, SYSCALL } from "./libc.ts";
import { enterSeccomp } from "./seccomp.ts";

async function confineAndRestart(): Promise<never> {
  const { value: firstLine } = await linesOf(Deno.stdin.readable).next();
  const restrictions: Restrictions = JSON.parse(firstLine);
  const libc = openLibc();
  dropPrivileges(libc);
  enterLandlock(libc, restrictions);
  enterSeccomp(libc, restrictions);
  // Those calls restrict only one of the runtime's threads. After exec, every thread is restricted.
  libc.exec(launcherCommand("serve"));
  throw new Error(`${Deno.execPath()} cannot be run inside the sandbox`);
}

interface Running {
  held: HeldProcess;
  output: ReadableStreamDefaultReader<Uint8Array>;
}

async function serveRequests(): Promise<void> {
  const running = new Map<number, Running>();
  report({ type: "ready" });
  for await (const line of linesOf(Deno.stdin.readable)) {
    const request: Request = JSON.parse(line);
    const { command } = request;
    if (request.type === "spawn") {
      try {
        const held = spawnHeld(request.argv, request.options);
        const started = { held, output: held.output.getReader() };
        running.set(command, started);
        relay(command, started).finally(() => running.delete(command));
      } catch (error) {
        report({ type: "failed", command, message: messageOf(error) });
      }
    }
    // A process that was killed before its release is reported like any other exit.
    if (request.type === "release") running.get(command)?.held.release().catch(() => {});
    if (request.type === "discard") running.get(command)?.output.cancel();
  }
}

async function relay(command: number, { held, output }: Running): Promise<void> {
  report({ type: "spawned", command, pid: held.id });
  const exit = held.exited.then((code) => report({ type: "exited", command, code }));
  for (let chunk = await output.read(); !chunk.done; chunk = await output.read()) {
    report({ type: "output", command, base64: chunk.value.toBase64() });
  }
  report({ type: "drained", command });
  await exit;
}

/** This blocks while kolk is behind, which applies backpressure as a pipe would. */
function report(message: Report): void {
  writeAll(Deno.stdout, toLine(message));
}

const [PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS] = [4, 38];
const CAPABILITIES_VERSION_3 = 0x20080522;
const CLOSE_RANGE_CLOEXEC = 4;

/**
 * Root needs these for ordinary work in a container, and Landlock still limits them: CHOWN, DAC_OVERRIDE, FOWNER,
 * FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE. The others could load a module or read any process's memory.
 */
const KEPT_CAPABILITIES = [0, 1, 3, 4, 5, 6, 7, 10].reduce((mask, bit) => mask | 1 << bit, 0);

/** Drops the privileges that would let child processes escape the sandbox. */
function dropPrivileges(libc: Libc): void {
  checkSyscall(libc.call(SYSCALL.prctl, PR_SET_NO_NEW_PRIVS, 1), "to forbid new privileges");

  const header = new Uint8Array(Uint32Array.of(CAPABILITIES_VERSION_3, 0).buffer);
  // The array holds the effective, permitted and inheritable sets: the low halves, then the high halves.
  const held = new Uint32Array(new ArrayBuffer(24));
  checkSyscall(libc.call(SYSCALL.capget, header, new Uint8Array(held.buffer)), "to list the capabilities");
  const kept = held.map((set, index) => index < 3 ? set & KEPT_CAPABILITIES : 0);
  checkSyscall(libc.call(SYSCALL.capset, header, new Uint8Array(kept.buffer)), "to drop capabilities");

  // kolk may have inherited open files or sockets from its parent.
  checkSyscall(libc.call(SYSCALL.closeRange, 3, 0xffffffff, CLOSE_RANGE_CLOEXEC), "to close inherited files");
}

/** Hides this process's memory and pipes from other processes of the same user. */
function refuseInspection(libc: Libc): void {
  checkSyscall(libc.call(SYSCALL.prctl, PR_SET_DUMPABLE, 0), "to protect the launcher");
}

// Last, because it uses the constants above.
try {
  if (Deno.args[1] !== "serve") await confineAndRestart();
  refuseInspection(openLibc());
  await serveRequests();
  Deno.exit(0);
} catch (error) {
  console.error(messageOf(error));
  Deno.exit(1);
}
