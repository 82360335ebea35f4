import "../../platform/commonjs.ts";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import * as lsp from "vscode-languageserver-protocol/node";
import * as z from "zod/mini";
import { basename } from "../../platform/paths.ts";
import { sleep, within } from "../../util/time.ts";
import type { ServerProcess } from "../shell/server_process.ts";
import { type FoundServer, languageOf, pythonOf } from "./servers.ts";

export interface CodeError {
  /** Counted from 1. */
  line: number;
  message: string;
}

interface OpenDocument {
  text: string;
  version: number;
  errors: CodeError[];
  /** Called when the server publishes the errors of this version. */
  onPublished?(): void;
}

/** A server that publishes errors does so file by file, so kolk waits until it has been quiet for this long. */
const QUIET_MS = 120;
const MAX_WAIT_MS = 60_000;

const diagnosticsSchema = z.array(z.object({
  range: z.object({ start: z.object({ line: z.int() }) }),
  severity: z.nullish(z.number()),
  message: z.string(),
}));
const tsserverSchema = z.object({
  body: z.array(z.object({ start: z.object({ line: z.int() }), text: z.string(), category: z.string() })),
});

/** Talks to one language server, and gets the errors of the documents that it has been shown. */
export class LanguageClient {
  readonly #connection: lsp.ProtocolConnection;
  readonly #documents = new Map<string, OpenDocument>();
  readonly #loaded = Promise.withResolvers<void>();
  #answersRequests = false;
  #lastPublished = 0;

  constructor(private readonly server: FoundServer, { input, output }: ServerProcess) {
    const writable = new Writable({
      write: (chunk, _, done) => void input.write(chunk).then(() => done(), () => done()),
    });
    const connection = this.#connection = lsp.createProtocolConnection(
      new lsp.StreamMessageReader(Readable.from(output)),
      new lsp.StreamMessageWriter(writable),
    );
    connection.onNotification(lsp.PublishDiagnosticsNotification.type, (published) => this.#onPublished(published));
    connection.onNotification("experimental/serverStatus", (status) => status?.quiescent && this.#loaded.resolve());
    connection.onRequest(
      lsp.ConfigurationRequest.type,
      ({ items }) => items.map(({ section }) => this.#settings(section)),
    );
    connection.onRequest(lsp.RegistrationRequest.type, () => {});
    // This rejects the requests that are waiting.
    connection.onClose(() => connection.dispose());
    connection.listen();
  }

  async initialize(): Promise<void> {
    const { root, kind } = this.server;
    const uri = pathToFileURL(root).href;
    const { capabilities } = await this.#connection.sendRequest(lsp.InitializeRequest.type, {
      processId: null,
      clientInfo: { name: "kolk" },
      rootUri: uri,
      workspaceFolders: [{ uri, name: basename(root) }],
      initializationOptions: kind.options,
      capabilities: {
        workspace: { configuration: true },
        textDocument: { publishDiagnostics: { versionSupport: true }, diagnostic: {} },
        experimental: { serverStatusNotification: true },
      },
    });
    this.#answersRequests = capabilities.diagnosticProvider !== undefined;
    await this.#connection.sendNotification(lsp.InitializedNotification.type, {});
    if (kind.reportsStatus) await within(MAX_WAIT_MS, this.#loaded.promise);
  }

  /** The text of a document as the server has it. */
  textOf(path: string): string | undefined {
    return this.#documents.get(path)?.text;
  }

  /** Tells the server of files that have changed on disk, because it does not watch them itself. */
  async announce(paths: readonly string[]): Promise<void> {
    const changes = paths.map((path): lsp.FileEvent => ({
      uri: pathToFileURL(path).href,
      type: lsp.FileChangeType.Changed,
    }));
    if (changes.length) {
      await this.#connection.sendNotification(lsp.DidChangeWatchedFilesNotification.type, { changes });
    }
  }

  async close(path: string): Promise<void> {
    if (!this.#documents.delete(path)) return;
    const textDocument = { uri: pathToFileURL(path).href };
    await this.#connection.sendNotification(lsp.DidCloseTextDocumentNotification.type, { textDocument });
  }

  /** Shows the server these texts, and returns the errors of every open document. */
  async errorsWith(texts: ReadonlyMap<string, string>): Promise<Map<string, CodeError[]>> {
    const published: Promise<void>[] = [];
    for (const [path, text] of texts) {
      const { promise, resolve } = Promise.withResolvers<void>();
      published.push(promise);
      await this.#show(path, text, resolve);
    }
    if (this.#answersRequests || this.server.kind.wrapsTsserver) {
      await Promise.all([...this.#documents].map(async ([path, document]) => document.errors = await this.#ask(path)));
    } else {
      await within(MAX_WAIT_MS, Promise.all(published));
      while (this.#documents.size > texts.size && performance.now() - this.#lastPublished < QUIET_MS) {
        await sleep(QUIET_MS / 4);
      }
    }
    return new Map([...this.#documents].map(([path, { errors }]) => [path, errors]));
  }

  dispose(): void {
    this.#connection.dispose();
    this.#loaded.resolve();
    this.#documents.forEach(({ onPublished }) => onPublished?.());
  }

  #show(path: string, text: string, onPublished: () => void): Promise<void> {
    const old = this.#documents.get(path);
    const [uri, version] = [pathToFileURL(path).href, (old?.version ?? 0) + 1];
    this.#documents.set(path, { text, version, errors: old?.errors ?? [], onPublished });
    return old
      ? this.#connection.sendNotification(lsp.DidChangeTextDocumentNotification.type, {
        textDocument: { uri, version },
        contentChanges: [{ text }],
      })
      : this.#connection.sendNotification(lsp.DidOpenTextDocumentNotification.type, {
        textDocument: { uri, version, text, languageId: languageOf(this.server.kind, path) ?? "" },
      });
  }

  async #ask(path: string, retries = 3): Promise<CodeError[]> {
    const uri = pathToFileURL(path).href;
    if (this.server.kind.wrapsTsserver) {
      const answer = await this.#connection.sendRequest(lsp.ExecuteCommandRequest.type, {
        command: "typescript.tsserverRequest",
        arguments: ["semanticDiagnosticsSync", { file: uri }],
      });
      return (tsserverSchema.safeParse(answer).data?.body ?? []).filter(({ category }) => category === "error")
        .map(({ start: { line }, text: message }) => ({ line, message }));
    }
    try {
      const report = await this.#connection.sendRequest(lsp.DocumentDiagnosticRequest.type, { textDocument: { uri } });
      return errorsAmong("items" in report ? report.items : []);
    } catch (error) {
      const passing: number[] = [lsp.LSPErrorCodes.ContentModified, lsp.LSPErrorCodes.ServerCancelled];
      if (!retries || !(error instanceof lsp.ResponseError) || !passing.includes(error.code)) throw error;
      await sleep(QUIET_MS);
      return await this.#ask(path, retries - 1);
    }
  }

  #onPublished({ uri, version, diagnostics }: lsp.PublishDiagnosticsParams): void {
    const plain = (address: string): string => decodeURIComponent(address).toLowerCase();
    const [, document] = [...this.#documents].find(([path]) => plain(pathToFileURL(path).href) === plain(uri)) ?? [];
    const isAsked = this.#answersRequests || this.server.kind.wrapsTsserver;
    if (!document || isAsked || (version ?? document.version) !== document.version) return;
    document.errors = errorsAmong(diagnostics);
    this.#lastPublished = performance.now();
    document.onPublished?.();
  }

  #settings(section: string | undefined): object | null {
    const { root, kind } = this.server;
    if (section === "python") return { pythonPath: pythonOf(root) };
    return section === kind.program ? kind.options ?? null : null;
  }
}

function errorsAmong(diagnostics: unknown): CodeError[] {
  return (diagnosticsSchema.safeParse(diagnostics).data ?? [])
    .filter(({ severity }) => (severity ?? lsp.DiagnosticSeverity.Error) === lsp.DiagnosticSeverity.Error)
    .map(({ range, message }) => ({ line: range.start.line + 1, message }));
}
