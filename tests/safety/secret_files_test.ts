import assert from "node:assert/strict";
import { LineScrubber, scrubberFor } from "../../src/safety/scrubber.ts";
import { KnownValues } from "../../src/safety/secrets/known_values.ts";
import { applyMasks } from "../../src/safety/secrets/masks.ts";
import { isSecretFile } from "../../src/safety/secrets/secret_files.ts";
import { trackedValuesOf } from "../../src/safety/secrets/tracked_values.ts";
import { MASK, noise } from "../support/fake_secrets.ts";

const scrub = scrubberFor({});
const RANDOM = noise(20, 5);
const words = (text: string) => text.trim().split(/\s+/);

Deno.test("secret files are known as people save them, and examples and source are not", () => {
  const secret = words(
    `.env .ENV api/.env.local .env.production.local .env-prod .env.bak .env~ prod.env .envrc .dev.vars
    .envs/.production/.django .pgpass C:\\me\\pgpass.conf _netrc .npmrc .pypirc .my.cnf .s3cfg .boto .dockercfg .htpasswd
    .git-credentials /home/me/.aws/credentials .docker/config.json .kube/config config/secrets.yml client_secret_1.json
    application_default_credentials.json terraform.tfvars config/master.key tls.pem .ssh/id_ed25519 secrets/db_password
    /run/secrets/db .vault_pass api_key.txt credentials.txt serviceAccountKey.json .terraformrc .streamlit/secrets.toml`,
  );
  const other = words(`.env.example .env.local.sample example.env .env.dist src/env.ts .env.d.ts go.env id_rsa.pub env
    secrets.py docs/secrets.md credentials.yml.enc chart/templates/secret.yaml .github/workflows/secrets.yml .bashrc
    secrets/Makefile tokens.json config.json locales/en/credentials.json src/secrets/mod.ts
    docs/topics/auth/passwords.txt tests/fixtures/quoted.env`);
  assert.deepEqual(secret.filter((path) => !isSecretFile(path)), []);
  assert.deepEqual(other.filter(isSecretFile), []);
});

/** `«` and `»` enclose what is to be masked. */
const FILES = {
  ".env": `# Mail\nA=«1»\nexport B = «two words» # why\nC="«it's \\"x\\"»"\nD='«a#b»'\nE=\nF=\${A}\n# G=«old»\nH: «yaml»
I="«first»\n«second=line»"\nJ=«a#b»\n# was «${RANDOM}»\nK=«"open»\n`,
  ".envrc": `use flake\nexport A=«b»\n`,
  ".npmrc": `//npm.example.com/:_authToken=«abc»\n@me:registry=«https://npm.example.com»\n`,
  ".aws/credentials": `[default]\naws_access_key_id = «abc»\n`,
  ".git-credentials": `«https://me:pw@example.com»\n`,
  ".pgpass": `db:5432:*:app:«a\\:b»\n`,
  ".netrc": `machine a.example.com login «me» password «pw»\nmachine b\n  password "«a b»"\n`,
  ".htpasswd": `me:«$apr1$abc»\n`,
  "secrets.yml": `prod:\n  mail: «abc»\n  list:\n    - «one»\n  cert: |\n    «YWJj1A==»\n`,
  "secrets.toml": `[db]\nurl = "«abc»"\n`,
  "credentials.json": `{"a":"«b»","c":{"d":«12»,"e":["«f»"]},\n  "g": "«h\\"i»"\n}\n`,
  "master.key": `«abc»\n`,
  "tls.pem": `-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n`,
};

Deno.test("every value of a secret file is masked, and nothing else", () => {
  for (const [path, marked] of Object.entries(FILES)) {
    for (const saved of [marked, `\ufeff${marked.replaceAll("\n", "\r\n")}`]) {
      const masked = saved.replace(/«.*?»/g, MASK);
      assert.equal(scrub(saved.replace(/[«»]/g, ""), path), masked, path);
      assert.equal(scrub(masked, path), masked, path);
    }
  }
});

Deno.test("a diff or a search that quotes a secret file shows no value, old or new", () => {
  const marked = `diff --git a/.env b/.env\nindex 1..2 100644\n--- a/.env\n+++ b/.env\n@@ -2,2 +2,2 @@ TOP=«one»
-MAIL=«old»\n+MAIL=«new»\n PORT=«1»\ndiff --git a/.pgpass b/.pgpass\ndeleted file mode 100644\n--- a/.pgpass\n+++ /dev/null
@@ -1 +0,0 @@\n-db:1:a:a:«pw»\ndiff --git a/Makefile b/Makefile\n+MAIL=shown\napi/.env:3:MAIL=«hit»\n./.env:MAIL=«hit»
Makefile:3:MAIL=shown\nconfig/master.key: No such file\n.env:3: command not found: x`;
  const [text, masked] = [marked.replace(/[«»]/g, ""), marked.replace(/«.*?»/g, MASK)];
  assert.equal(scrub(text), masked);
  const stream = new LineScrubber(scrub);
  assert.equal(text.split("\n").flatMap((line) => stream.take([line])).join("\n"), masked);
});

Deno.test("values that could be secrets are masked everywhere, and ordinary settings are not", () => {
  const secrets = words(`MAILGUN=key-${RANDOM} DB_PASSWORD=marmalade SMTP=Tr0ub4dor&3 WIFI=hunter2024 ACCOUNT=4929173648
    LICENCE=correct-horse-battery STRIPE_KEY=blue_sky_ahead HOOK=0b7c9a52-6f1e-4d3a-9c58-2e7f4b1a8d60 DB_PASS=$ecr3t!pw`);
  const ordinary = words(`DEBUG=true PORT=3000 NODE_ENV=development AWS_REGION=us-east-1 LLM=gpt-4o-mini-2024-07-18
    API=https://api.stripe.com/v1 TZ=Europe/Berlin LANG=en_US.UTF-8 QUEUE=database SETTINGS=shop.settings.dev
    DB_USER=shopadmin POSTGRES_PASSWORD=shopadmin REDIS_PASSWORD=postgres JWT_SECRET=changeme MAX_UPLOAD_SIZE=104857600
    MAIL_FROM=hello@shop.io ADMIN_PASSWORD=from-the-example BUCKET=shop-uploads-prod-eu LIMIT=10000000 NODE=v20.11.1`);
  const text = [...secrets, ...ordinary, "DATABASE_URL=pg://app:p%40ss-word@db/app"].join("\n");
  const known = new KnownValues(trackedValuesOf(text, "env", ["from-the-example"]).everywhere);
  const isMasked = (value: string) => applyMasks(`a ${value} b`, known.find(`a ${value} b`)) === `a ${MASK} b`;
  const valueOf = (line: string) => line.slice(line.indexOf("=") + 1);
  assert.deepEqual([...secrets.map(valueOf), RANDOM, "p@ss-word", "Tr0ub4dor%263"].filter((one) => !isMasked(one)), []);
  assert.deepEqual(ordinary.map(valueOf).flatMap((value) => known.find(value).map(() => value)), []);
  assert.deepEqual(known.find("NODE_ENV=development PORT=3000 node marmalades.js"), []);
});
