import { usageError } from "../protocol/errors.ts";
import type { PairingRequest } from "../protocol/views.ts";
import { DEFAULT_PORT } from "../server/limits.ts";
import { PagesServer } from "../server/pages_server.ts";
import type { SessionHost } from "../session/host.ts";
import type { SessionOptions } from "../session/options.ts";
import type { SessionService } from "../session/serving/session_service.ts";
import { abortable } from "../util/time.ts";
import { EXIT, onEndingSignals, SIGNAL_EXIT } from "./exit_codes.ts";
import { type Launch, withHost } from "./launch.ts";

const MIN_TOKEN_LENGTH = 16;

/** `kolk serve`: the HTTP server, until a signal ends it. */
export async function serveHttp(launch: Launch): Promise<number> {
  const { invocation: { serve, session: { resume } }, env, terminal } = launch;
  if (serve.lastEventId !== undefined) {
    throw usageError("--last-event-id requires --stdio. Over HTTP, send the Last-Event-ID header.");
  }
  const { bindingFor, HttpServer } = await import("../server/http_server.ts");
  const binding = bindingFor({ ...serve, ports: [serve.port ?? DEFAULT_PORT] }, env);
  const halted = untilHalted(launch);
  return await withHost(launch, false, async (host) => {
    const service = await serviceOf(host, launch, { patches: true });
    const print = (...lines: string[]): void => terminal.print(`${lines.join("\n")}\n`);
    try {
      const session = resume ? (await service.open(resume)).id : null;
      const gateway = new HttpServer(binding, { host, service, env, notify: print });
      print(
        `kolk serves ${Deno.cwd()} at:`,
        ...gateway.addresses(),
        binding.token
          ? "Token: set by KOLK_TOKEN"
          : `Token: ${gateway.token}  (for this run; set KOLK_TOKEN to choose one)`,
        ...session ? [`Session: ${session}`] : [],
        ...serve.pair === "none" ? [] : [gateway.createPairingCode({ grant: serve.pair, session })],
      );
      if (gateway.token.length < MIN_TOKEN_LENGTH) {
        terminal.note(
          "kolk: KOLK_TOKEN is short enough to guess, and anyone who has it can run commands here.",
          "yellow",
        );
      }
      const code = await halted;
      await gateway.close();
      return code;
    } finally {
      await service.close();
    }
  });
}

/** `kolk serve --stdio`: one session, until stdin ends. */
export async function serveOverPipes(launch: Launch): Promise<number> {
  const { invocation: { serve: { lastEventId }, session: { resume } }, terminal } = launch;
  if (lastEventId && !resume) throw usageError("A new session has no events to replay. Resume one with -s or -r.");
  const { serveStdio } = await import("../server/stdio.ts");
  let code: number = EXIT.ok;
  const readerLeft = new Promise<number>((resolve) => terminal.onStdoutError = () => resolve(SIGNAL_EXIT.SIGPIPE));
  const halted = Promise.race([untilHalted(launch), readerLeft]).then((exitCode) => code = exitCode);
  const write = (text: string): Promise<boolean> => (terminal.print(text), terminal.flush());
  await withHost(launch, false, async (host) => {
    await serveStdio(await serviceOf(host, launch), { input: Deno.stdin.readable, write, halted }, {
      resume,
      lastEventId,
    });
  });
  return code;
}

/** Serves the pages for `/dash` or `/pair` in a one-shot run, until the run is halted. */
export async function servePages(
  { invocation: { format }, env, terminal }: Launch,
  host: SessionHost,
  pairing: PairingRequest,
  halt: AbortSignal,
): Promise<void> {
  const pages = new PagesServer({ host, env, notify: (message) => terminal.note(message, "dim") });
  const text = await pages.pair(pairing);
  if (format === "text") terminal.print(`${text}\n`);
  else terminal.note(text);
  terminal.note("Press Ctrl+C to stop.", "dim");
  await abortable(new Promise(() => {}), halt).catch(() => {});
  await pages.close();
}

function serviceOf(host: SessionHost, { invocation }: Launch, options?: SessionOptions): Promise<SessionService> {
  return host.service({ options: { ...invocation.session, ...options }, turnSeconds: invocation.timeoutSeconds });
}

/** Returns the exit code. SIGTERM is the normal way to stop a server, so it counts as success. */
function untilHalted({ terminal }: Launch): Promise<number> {
  return new Promise((resolve) =>
    onEndingSignals((exitCode) => {
      terminal.limitFlushWait();
      resolve(exitCode === SIGNAL_EXIT.SIGTERM ? EXIT.ok : exitCode);
    })
  );
}
