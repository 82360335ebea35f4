import { GRANTS, matchChoice } from "../../protocol/choices.ts";
import { describeDeviceAccess } from "../../protocol/devices.ts";
import { usageError } from "../../protocol/errors.ts";
import type { PairingRequest } from "../../protocol/views.ts";
import { oneLine, plural } from "../../util/text.ts";
import { localTime } from "../../util/time.ts";
import { type Answer, type CommandContext, firstWord, type SlashCommand, text } from "./command.ts";

const PAIR_USAGE = "[watch|steer|steer-all] [<address>[:<port>]]";
const ADDRESS = /^(?:(localhost|[\w-]+(?:\.[\w-]+)+)|\[([\da-f:.]+)\])?(?::(\d{1,5}))?$/i;

export const deviceCommands: readonly SlashCommand<"sessionId" | "state" | "store">[] = [{
  name: "dash",
  summary: "Serve the dashboard on this machine, and print its address and a pairing code",
  run(args, context): Answer {
    if (args) throw usageError("/dash takes no arguments. Choose the period on the page.");
    return pairing({ grant: "watch", session: null, page: "/dash" }, context);
  },
}, {
  name: "pair",
  usage: "[<grant>] [<address>]",
  summary: "Create a pairing code that lets a browser or phone watch, steer this session, or steer-all",
  run(args, context): Answer {
    const { sessionId, state } = context.services;
    const line = args.replace(/^steer\s+all\b/i, "steer-all");
    const [word, rest] = firstWord(line);
    const named = matchChoice(GRANTS, word);
    const address = named ? rest : line;
    const [whole, name, ipv6, port] = ADDRESS.exec(address) ?? [];
    if (whole === undefined || Number(port) > 65_535) {
      throw usageError(`Invalid address or grant "${oneLine(address, 40)}". Use /pair ${PAIR_USAGE}.`);
    }
    const where = { host: name ?? ipv6, port: port === undefined ? undefined : Number(port) };
    const answer = pairing({ grant: named ?? "watch", session: sessionId, page: "/", ...where }, context);
    state.ensureStored("");
    return answer;
  },
}, {
  name: "devices",
  usage: "[revoke <id>|all]",
  summary: "List the paired devices, or revoke one",
  run(args, { refuseIfRelayed, services: { store: { devices, sessions } } }): Answer {
    refuseIfRelayed();
    const [action, id] = firstWord(args.toLowerCase());
    const all = devices.list();
    if (!action) {
      if (!all.length) return text("No device is paired. /pair creates a pairing code.");
      const rows = all.map((
        device,
      ) => [
        device.id,
        device.name,
        describeDeviceAccess(device, (id) => sessions.get(id)?.title),
        localTime(device.paired_at),
      ]);
      return { kind: "table", columns: ["id", "device", "access", "paired"], rows };
    }
    if (action !== "revoke" || !id) throw usageError("Usage: /devices [revoke <id> | revoke all]");
    const revoked = all.filter((device) => id === "all" || device.id === id);
    if (!revoked.length && id !== "all") {
      throw usageError(`Unknown device "${oneLine(id, 40)}". /devices lists the ids.`);
    }
    for (const device of revoked) devices.revoke(device.id);
    return text(`Revoked: ${id === "all" ? plural(revoked.length, "device") : revoked[0]?.name}.`);
  },
}];

function pairing(request: Omit<PairingRequest, "kind">, { servesPages, refuseIfRelayed }: CommandContext): Answer {
  refuseIfRelayed();
  if (servesPages) return text("", { kind: "pair", ...request });
  throw usageError(
    "Pairing codes are shown only in a terminal. Run this command in one, or use POST /pairings on a server.",
  );
}
