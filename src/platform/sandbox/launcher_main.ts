// The launcher: a process that is confined once and then starts commands, which inherit that at no cost.
import { messageOf } from "../../protocol/errors.ts";
import { enterLandlock, type Restrictions } from "./landlock.ts";
import { launcherCommand } from "./launcher_command.ts";
import { serveRequests } from "./launcher_server.ts";
import { linesOf } from "./launcher_wire.ts";
import { openLibc } from "./libc.ts";
import { dropPrivileges, refuseInspection } from "./privileges.ts";
import { enterSeccomp } from "./seccomp.ts";

async function confineAndRestart(): Promise<never> {
  const { value: firstLine } = await linesOf(Deno.stdin.readable).next();
  const restrictions: Restrictions = JSON.parse(firstLine);
  const libc = openLibc();
  dropPrivileges(libc);
  enterLandlock(libc, restrictions);
  enterSeccomp(libc, restrictions);
  // Those calls bind one thread of the runtime's many. Starting afresh leaves none outside.
  libc.exec(launcherCommand("serve"));
  throw new Error(`${Deno.execPath()} cannot be run inside it`);
}

try {
  if (Deno.args[1] !== "serve") await confineAndRestart();
  refuseInspection(openLibc());
  await serveRequests();
  Deno.exit(0);
} catch (error) {
  console.error(messageOf(error));
  Deno.exit(1);
}
