// kolk against the protocol's own servers from npm.
import assert from "node:assert/strict";
import { freePort, scenario, type Scratch, until } from "../support/scratch.ts";
import project from "./mcp/real_servers.json" with { type: "json" };
import { declare, here, loadedNames, result, run, warnings } from "./mcp/support.ts";

// They have a lock of their own, since Deno fetches all that is in kolk's before it runs kolk.
const DENO = Deno.execPath();
const LOCKED = ["--frozen", "--config", here("real_servers.json")];
const RUN = ["run", "-Aq", "--cached-only", ...LOCKED];
// A scratch home could not fetch them.
const fetched = new Deno.Command(DENO, { args: ["cache", ...LOCKED, ...Object.values(project.imports)] }).outputSync();
assert.ok(fetched.success, new TextDecoder().decode(fetched.stderr));

const real = (name: "everything" | "filesystem") => project.imports[`@modelcontextprotocol/server-${name}`];
const everything = (kind: string) => ["--preload", here("on_loopback.ts"), real("everything"), kind];
const stdio = (...args: string[]) => ({ command: DENO, args: [...RUN, ...args] });

async function listening(s: Scratch, args: string[], port = freePort()) {
  const { child, done } = s.spawn(["env", `PORT=${port}`, DENO, ...RUN, ...args]);
  const isUp = () => Deno.connect({ hostname: "127.0.0.1", port }).then((link) => (link.close(), true), () => false);
  await until("the server", isUp);
  return { port, origin: `http://127.0.0.1:${port}`, kill: () => (child.kill("SIGKILL"), done) };
}

/** The server is started first, so that a busy machine does not make it late for the turn. */
async function open(s: Scratch, name: string, entry: object) {
  s.serve([], { window: 131072 });
  declare(s, { [name]: entry });
  const driver = await s.open();
  await run(driver, `/mcp ${name}`);
  return driver;
}

scenario("server-filesystem reads and writes, and /undo takes back what it wrote", async (s) => {
  s.repository({ "a.txt": "old\n" });
  const driver = await open(s, "files", stdio(real("filesystem"), "."));
  const files = (name: string, args: object) => result(s, driver, `mcp__files__${name}`, args);
  assert.equal(await files("read_text_file", { path: s.path("a.txt") }), "old");
  assert.ok(loadedNames(s).includes("mcp__files__write_file"));
  assert.match(
    await files("read_text_file", { path: s.path("../home/.gitconfig") }),
    /reports an error: Access denied/,
  );
  for (const [name, before] of [["a.txt", "old\n"], ["b.txt", null]] as const) {
    await files("write_file", { path: s.path(name), content: "new\n" });
    assert.equal(s.read(name), "new\n");
    await run(driver, "/undo");
    assert.equal(s.read(name), before);
  }
  assert.equal(warnings(driver), "");
});

for (const [kind, path] of [["stdio"], ["streamableHttp", "/mcp"], ["sse", "/sse"]] as const) {
  scenario(`server-everything over ${kind}`, async (s) => {
    const server = path && await listening(s, everything(kind));
    const driver = await open(s, "all", server ? { url: server.origin + path } : stdio(...everything(kind)));
    const all = (name: string, args = {}) => result(s, driver, `mcp__all__${name}`, args);
    assert.equal(await all("echo", { message: "héllo 🙂" }), "Echo: héllo 🙂");
    assert.match(await all("get-sum", { a: "2", b: 3 }), /is 5/);
    assert.match(await all("get-sum", { a: "two", b: 3 }), /reports an error: .*expected number/s);
    assert.match(await all("get-structured-content", { location: "Chicago" }), /^\{"temperature":/);
    assert.match(await all("get-resource-links", { count: 1 }), /\[.*: demo:\/\/.*\]/);
    assert.match(await all("get-tiny-image"), /\[image\/png, /);
    assert.match(s.server.messages.at(-1).content[0].image_url.url, /^data:image\/png;base64,iVBOR/);
    assert.match(await all("trigger-long-running-operation", { duration: 0.1, steps: 2 }), /completed/);
    assert.match(driver.all("tool.output")[0]!.text, /^1 of 2\n/);
    assert.equal(warnings(driver), "");
    if (!server) return;

    const outputs = driver.all("tool.output").length;
    const doomed = all("trigger-long-running-operation", { duration: 100, steps: 2000 });
    await driver.next("tool.output", outputs + 1);
    await server.kill();
    assert.match(await doomed, /failed: the connection was lost/);
    await listening(s, everything(kind), server.port);
    assert.equal(await all("echo", { message: "again" }), "Echo: again");
  });
}

for (const kind of ["stdio", "HTTP"]) {
  scenario(`a server of the 2026-07-28 protocol alone, over ${kind}`, async (s) => {
    const program = here("modern_server.ts");
    const entry = kind === "stdio" ? stdio(program) : { url: `${(await listening(s, [program])).origin}/mcp` };
    const driver = await open(s, "new", entry);
    assert.equal(await result(s, driver, "mcp__new__double", { n: 21 }), "twice is 42");
    assert.equal(warnings(driver), "");
  });
}

scenario(
  "a server that names no folder is offered the project as its root, and one that does keeps its own",
  async (s) => {
    s.write({ "../notes/a.txt": "a" });
    const allowed = async (...folders: string[]) => {
      const driver = await open(s, "files", stdio(real("filesystem"), ...folders));
      return await until(
        "the folders",
        async () => (await result(s, driver, "mcp__files__list_allowed_directories")).split("\n")[1],
      );
    };
    assert.deepEqual([await allowed(), await allowed("../notes")], [s.project, s.path("../notes")]);
  },
);

scenario("the model reads a server's resources, and the user sends its prompts", async (s) => {
  const driver = await open(s, "all", stdio(...everything("stdio")));
  const uri = /^\S+\.md(?=: )/m.exec(await result(s, driver, "mcp__all__resources"))![0];
  assert.match(await result(s, driver, "mcp__all__resources", { uri }), /\n# /);
  assert.match(await run(driver, "/mcp all"), /\/mcp__all__args-prompt <city> \[state\]/);
  assert.match(await run(driver, "/mcp__all__args-prompt", "usage"), /needs city/);
  await run(driver, '/mcp__all__args-prompt "San Jose" California');
  assert.match(s.server.messages.at(-1).content, /San Jose, California/);
});
