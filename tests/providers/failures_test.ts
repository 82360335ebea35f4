// Errors and oddities of real services.
import assert from "node:assert/strict";
import { HttpEndpoint } from "../../src/providers/endpoint.ts";
import { classify } from "../../src/providers/errors.ts";
import { statedWindow } from "../../src/providers/overflow.ts";
import { isInstalled, scenario } from "../support/scratch.ts";
import { delta, fail, MODEL, shown } from "../support/scripted_model.ts";

const classified = (message: string, status = 400) =>
  classify({ server: "s", status, body: { error: { message, type: "invalid_request_error" } } });

Deno.test("an overflow is recognised by its kind, with the window if it states one", () => {
  for (
    const [message, window, status] of [
      ["prompt is too long: 213462 tokens > 200000 maximum", 200_000],
      ["Input is too long for requested model."],
      ["Range of input length should be [1, 30720]"],
      ["Your input exceeds the context window of this model"],
      ["The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", 1_048_575],
      ["This model's maximum prompt length is 131072 but the request contains 537812 tokens", 131_072],
      ["Please reduce the length of the messages or completion"],
      [
        "You passed 9000 input tokens and requested 0 output tokens. However, the model's context length is only 8192 tokens",
        8192,
      ],
      ["prompt token count of 70000 exceeds the limit of 64000", 64_000],
      ["Your request exceeded model token limit: 262144", 262_144],
      ["Input does not fit in context length. It has 7000 tokens, of which 6000 are supported."],
      ["`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 4000 `inputs` tokens"],
      ["input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000"],
      ["Range of input length should be [1, 30720], and yours is beyond the limit"],
      ["The conversation is too long for this deployment."],
      ["Too many tokens", undefined, 500],
      ["Request too large on tokens per minute (TPM): Limit 8000, Requested 9100", 8000, 413],
    ] as const
  ) {
    const error = classified(message, status);
    assert.equal(error.fault, "overflow", message);
    if (window) assert.equal(statedWindow(error.message), window, message);
  }
});

Deno.test("other things that are too large are no overflow", () => {
  for (
    const [message, status] of [
      ["max_tokens (524288) exceeds model's maximum output tokens (65536)"],
      ["Invalid 'tools': array too long. Expected an array with maximum length 128"],
      ["Invalid 'messages[2].tool_calls[0].id': string too long. Expected a string with maximum length 40"],
      ["messages.0.content.0.image.source.base64: image exceeds 5 MB maximum"],
      ["Rate limit reached on input tokens per minute. Please reduce the length of the prompt.", 429],
      ["Too many tokens, please wait before trying again."],
      ["context deadline exceeded while reading the request", 500],
      ["temperature must be less than 2"],
      ["This request requires more credits, or fewer max_tokens.", 402],
    ] as const
  ) assert.notEqual(classified(message, status).fault, "overflow", message);
});

Deno.test("a quota of zero is not waited for, and a gateway's provider is quoted", () => {
  assert.equal(
    classified("Quota exceeded for metric: requests, limit: 0, model: pro. Please retry in 1s.", 429).fault,
    "rejected",
  );
  assert.equal(
    classified("Quota exceeded for metric: requests, limit: 10. Please retry in 1s.", 429).fault,
    "rate_limit",
  );
  const metadata = { raw: JSON.stringify({ message: "Unexpected role" }) };
  const body = { error: { message: "Provider returned error", metadata } };
  assert.match(classify({ server: "s", status: 400, body }).message, /Unexpected role/);
});

scenario("a call that the server rejects is repaired like any other", async (s) => {
  const failed_generation =
    '{"name": "write", "arguments": {"file_path": "a.txt", "content": "the prompt is too long"}}';
  s.serve([fail(400, { message: "tool call validation failed", code: "tool_use_failed", failed_generation })]);
  assert.deepEqual([(await s.turn()).status, s.read("a.txt")], ["ok", "the prompt is too long"]);
});

scenario("a stream that goes silent fails, and one that trickles does not", async (s) => {
  const server = s.serve([{ text: "Half", stop: "hang" }]);
  const endpoint = new HttpEndpoint(new URL(`${server.origin}/v1`), { remedy: "" });
  const stream = (ms: number) =>
    endpoint.stream("/chat/completions", "{}", () => false, new AbortController().signal, ms);
  await assert.rejects(stream(50), { fault: "transient", message: /sent nothing for 0.05 s/ });
  await stream(60_000);
});

scenario("a llama-server router's loaded model and its slot's window are used", async (s) => {
  const row = (id: string, value: string) => ({ id, owned_by: "llamacpp", context_length: 262_144, status: { value } });
  const server = s.serve([], {
    routes: {
      "/v1/models": { data: [row("big-120b", "unloaded"), { ...row("mine-9b", "loaded"), meta: { n_ctx: 16_384 } }] },
    },
  });
  const { driver } = await s.turn("Go", { model: undefined });
  assert.deepEqual([server.requests[0]!.body.model, driver.all("usage.reported")[0]!.window], ["mine-9b", 16_384]);
});

scenario("Ollama gets a level of thinking if it takes one, and a cloud model no output limit", async (s) => {
  const show = { ...shown(["completion", "tools", "thinking"]), remote_host: "https://ollama.example" };
  const server = s.serve(
    ({ body }) => body.think === "high" ? fail(400, 'think value "high" is not supported for this model') : undefined,
    {
      wire: "ollama",
      routes: { "/api/show": show },
    },
  );
  assert.equal((await s.turn("Go", { effort: "high", model: MODEL })).status, "ok");
  assert.deepEqual(server.requests.map(({ body }) => [body.think, body.options.num_predict]), [["high", undefined], [
    true,
    undefined,
  ]]);
});

scenario("an open session keeps its model longer only if Ollama has its default keep-alive", async (s) => {
  for (const [minutes, expected] of [[5, "30m"], [1, undefined], [600, undefined]] as const) {
    const ps = () => ({ models: [{ name: MODEL, expires_at: new Date(Date.now() + minutes * 60_000).toISOString() }] });
    const server = s.serve([], { wire: "ollama", routes: { "/api/ps": ps } });
    const driver = await s.open({ interactive: true });
    for (const prompt of ["Go", "Again"]) await driver.turn(prompt);
    await driver.session.close();
    assert.deepEqual(server.requests.map(({ body }) => body.keep_alive), [undefined, expected]);
  }
});

scenario("a private authority is trusted through SSL_CERT_FILE, which the error names", async (s) => {
  const openssl = (line: string) =>
    s.spawn(["openssl", ...`req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 ${line}`.split(" ")])
      .done;
  await openssl("-subj /CN=authority -keyout ca.key -out ca.pem");
  await openssl(
    "-subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
  );
  const options = {
    hostname: "127.0.0.1",
    port: 0,
    cert: s.read("cert.pem")!,
    key: s.read("key.pem")!,
    onListen() {},
    onError: () => fail(500, ""),
  };
  const server = Deno.serve(
    options,
    ({ url }) => url.endsWith("/completions") ? new Response(delta({ content: "Hello." }, "stop")) : fail(404, ""),
  );
  s.after(() => server.shutdown());
  const ask = () => s.kolk("--base-url", `https://127.0.0.1:${server.addr.port}/v1`, "-m", "any", "-p", "Go");
  assert.match((await ask()).stderr, /certificate is not trusted.*SSL_CERT_FILE/);
  s.env.SSL_CERT_FILE = s.path("ca.pem");
  assert.equal((await ask()).stdout, "Hello.\n");
}, !isInstalled("openssl"));
