import assert from "node:assert/strict";
import * as fc from "fast-check";
import { scrubberFor } from "../../src/safety/scrubber.ts";
import { KEY_BODY, KEY_LINES, leakIn, MASK, noise, PASSWORD, TOKEN } from "../support/fake_secrets.ts";

const scrub = scrubberFor({});
const HEX = noise(40, 8, "0123456789abcdef");
const UUID = "3f2b8c1e-9d4a-4e7b-8a61-0c5d2f9e7b13";
const PREFIXES = ["", "12\t", "src/a.yml:12:", "a.yml-12-", "+", "-", "> ", "    "];

/** Each form has `§` where the secret goes. */
function assertMasked(forms: string[], secrets: string[]) {
  const wrong = forms.flatMap((form) =>
    secrets.flatMap((secret) =>
      PREFIXES.flatMap((prefix) => ["\n", "\r\n", ""].map((ending) => prefix + form + ending))
        .filter((line) => scrub(line.replace("§", () => secret)) !== line.replace("§", MASK))
        .slice(0, 1).map((line) => line.replace("§", () => secret))
    )
  );
  assert.deepEqual(wrong, []);
}

Deno.test("a vendor's token is masked wherever it stands", () => {
  const body = noise(40);
  assertMasked(["§", "use §.", '{"a":"b\\n§"}', "https://§@example.com/a.git"], [
    ...["ghp_", "github_pat_", "glpat-", "sk-", "sk-ant-api03-", "sk-or-v1-", "sk_live_", "xoxb-12-", "AIza", "npm_"]
      .concat("hf_", "gsk_", "xai-", "pypi-Ag", "hvs.").map((prefix) => prefix + body),
    "AKIA" + noise(16, 1, "ABCDEFGHIJKLMNOP234567"),
    ["SG", noise(22), noise(43)].join("."),
    ["eyJ" + noise(20), "eyJ" + noise(50), noise(43)].join("."),
  ]);
});

Deno.test("a password is masked in every kind of assignment", () => {
  assertMasked([
    "DB_PASSWORD=§",
    "export PGPASSWORD='§' # ours",
    "MYSQL_PWD=§ mysql",
    "password: §",
    "- POSTGRES_PASSWORD=§",
    '"clientSecret": "§",',
    '{\\"password\\":\\"§\\"}',
    "Password = §",
    "spring.datasource.password=§",
    'const password: string = "§";',
    'password := "§"',
    "'db_pass' => '§',",
    '$password = "§";',
    "config['SECRET_KEY'] = b'§'",
    "define('DB_PASSWORD', '§');",
    "<password>§</password>",
    "ENV DB_PASSWORD §",
    "login --password § --verbose",
    "login --password=§",
    "Server=db;Password=§;Port=5",
    "postgres://app:§@db:5432/app",
    "redis://:§@cache",
    "curl -s -u me:§ example.com",
    "mysql -u root -p§ app",
    "const password = process.env.DB_PASSWORD || '§';",
    "POSTGRES_PASSWORD: ${DB_PASSWORD:-§}",
    '- name: DB_PASSWORD\n  value: "§"',
  ], [PASSWORD, "hunter22", "swordfish", "Tr0ub4dor!3", "p@ss-W0rd"]);
  assertMasked(['JWT_SECRET="§"', 'passphrase: "§"'], ["correct horse battery staple", `${PASSWORD}\\"$(x`]);
});

Deno.test("a token is masked by its name or its header, even if it looks like a hash", () => {
  assertMasked([
    "SERVICE_API_KEY=§",
    "STRIPE_KEY=§",
    "AUTH_SALT=§",
    "client-key-data: §",
    "SECRET_KEY_BASE=§",
    "API_KEY_OPENAI=§",
    "aws_secret_access_key = §",
    "//registry.example.com/:_authToken=§",
    'apiKey: "§",',
    "GET /a?access_token=§&page=2",
    "X-Api-Key: §",
    "amqp://app:§@queue/jobs",
    "curl -H 'Authorization: Bearer §'",
    '"authorization": "Basic §"',
  ], [HEX, UUID, noise(32), `${noise(20)}/${noise(18, 3)}+=`, noise(150)]);
});

Deno.test("hashes, lock files, placeholders and ordinary code keep their bytes", () => {
  const lines = [
    `commit ${HEX}`,
    `id: ${UUID}`,
    `key: "${UUID}"`,
    `CACHE_KEY=${HEX}`,
    `password_hash = "${HEX}"`,
    `"integrity": "sha512-${noise(83)}Key==",`,
    `PUBLIC_KEY=${noise(40)}`,
    '"registry-auth-token": "^5.0.1",',
    "parse-passwd: 1.0.0",
    "token = lexer.next()",
    "'password' => 'required|min:8|confirmed',",
    'const password = "#password-input";',
    "existingSecret: postgres-credentials-v2",
    "const label = password || 'none';",
    "token = utf8Token",
    "password: string",
    "password: SecretStr",
    "secret: Uint8Array;",
    "password: Option<String>,",
    "password = password1",
    "self.password = password",
    "connect(password=db_password, user=user)",
    "def login(password=None):",
    "apiKey: process.env.X",
    "const SECRET=process.env.SECRET;",
    "max_tokens = 4096",
    "MAX_TOKENS=100000000",
    'eos_token = "<|im_end|>"',
    'token: "punctuation.definition"',
    'credentials: "same-origin"',
    'password: "Password is required",',
    '"password": "Contraseña",',
    'RESET_PASSWORD = "reset_password"',
    'API_KEY = "OPENAI_API_KEY"',
    'type = hide ? "password" : "search"',
    'url = "?password=" + value + "&a"',
    'if password == "swordfish":',
    "DB_PASSWORD=${DB_PASSWORD}",
    "DB_PASSWORD=$OTHER",
    "echo ${DB_PASSWORD:?missing}",
    "TOKEN=$(cat token.txt)",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "id-token: write",
    '["def login(password=None):", "SECRET=process.env.SECRET;"]',
    "#define CKO_SECRET_KEY 0x00000004UL",
    "my $Token = qr/[\\x21\\x23-\\x27]/;",
    "arn:aws:secretsmanager:eu-west-1:123456789012:secret:Database-a1b2c3",
    `"ClientRequestToken": "${UUID}"`,
    '"output_token": "StreamingDistributionList.NextMarker"',
    '["Authorization", "Proxy-Authorization"]',
    "token = b64AuthStrV2",
    "secret = utf8.b64(s2k[i0])",
    "API_KEY=your-api-key-here",
    "API_KEY=<paste it>",
    "PASSWORD=changeme",
    "PASSWORD=",
    `GITHUB_TOKEN=ghp_${"x".repeat(36)}`,
    "PWD=/home/me/project",
    "SSH_AUTH_SOCK=/tmp/ssh-Ab3dE9/agent.12",
    "TLS_KEY_FILE=/run/secrets/tls",
    "postgres://user:${PASSWORD}@db/app",
    "http://localhost:3000/@vite/client",
    "Authorization: `Bearer ${token}`",
    "authorization = base64.decodebytes(header)",
    "--password PASSWORD  the password to use",
    "--- PASS: TestLogin (0.00s)",
    'class="sk-folding-cube-spinner-large"',
    `const header = "${KEY_LINES[0]}";\n    pass`,
    "\x1b[31mred\x1b[0m",
  ].flatMap((line) => PREFIXES.map((prefix) => `${prefix}${line}\r\n`));
  assert.deepEqual(lines.filter((line) => scrub(line) !== line), []);
});

Deno.test("a private key loses its body and keeps its lines, also in a listing, a string or a tail", () => {
  const masked = KEY_LINES.map((line) => KEY_BODY.includes(line) ? "[private key hidden]" : line);
  for (const form of [...PREFIXES.map((prefix) => `${prefix}§\r`), '  "§\\n" +']) {
    const listed = (lines: string[]) => [...lines.map((line) => form.replace("§", line)), HEX].join("\n");
    for (const [from, to] of [[0, 7], [2, 7]]) {
      assert.equal(scrub(listed(KEY_LINES.slice(from, to))), listed(masked.slice(from, to)));
    }
  }
  for (const text of [JSON.stringify(KEY_LINES.join("\n")), KEY_LINES.join(" "), KEY_LINES.slice(0, 3).join("\n")]) {
    assert.equal(leakIn(scrub(text), ...KEY_BODY), undefined);
  }
});

Deno.test("the values of credential-shaped variables are masked by name, and no others", () => {
  const plain = { PWD: "/home/me/app", POSTGRES_PASSWORD: "postgres", TLS_KEY_FILE: "certs/tls-1", GIT_SHA: HEX };
  const known = scrubberFor({
    ...plain,
    KOLK_TOKEN: "sesamesesame",
    db_password: 'a "b"/c d1',
    BIG_KEY: KEY_LINES.join("\n"),
  });
  assert.equal(
    known(`sesamesesame, a "b"/c d1, a \\"b\\"/c d1, a%20%22b%22%2Fc%20d1, ${KEY_BODY[1]}`),
    `[KOLK_TOKEN hidden], ${"[DB_PASSWORD hidden], ".repeat(3)}[BIG_KEY hidden]`,
  );
  assert.equal(known("KOLK_TOKEN=sesamesesame"), "KOLK_TOKEN=[KOLK_TOKEN hidden]");
  assert.equal(known(Object.values(plain).join(" ")), Object.values(plain).join(" "));
});

Deno.test("colours inside a secret do not hide it", () => {
  const coloured = `\x1b[31mghp_\x1b[m${TOKEN.slice(4)}\n\x1b[1mPASSWORD\x1b[m=${PASSWORD}\n\x1b[1mplain`;
  assert.equal(scrub(coloured), `${MASK}\nPASSWORD=${MASK}\n\x1b[1mplain`);
});

Deno.test("any text keeps its lines, and scrubbing it twice changes nothing", async () => {
  const known = scrubberFor({ KOLK_API_KEY: "secret hidden", A_TOKEN: noise(12, 9) });
  const pieces = [TOKEN, PASSWORD, MASK, noise(12, 9), ...KEY_LINES, "PASSWORD=", "token: ", "--secret ", "://a:"]
    .concat("Authorization: ", "\x1b[1m", "\n", "\r\n", ..." \"'\\@[],=");
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: "max" }), (parts) => {
      const once = known(parts.join(""));
      assert.equal(once.split("\n").length, parts.join("").split("\n").length);
      assert.equal(known(once), once);
    }),
    { seed: 4, numRuns: 3000 },
  );
});
