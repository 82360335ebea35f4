import assert from "node:assert/strict";
import { writtenPaths } from "../../src/safety/shell/touched_paths.ts";
import { HOME, policyOf, ROOT } from "./support.ts";

Deno.test("the paths that a command line writes, deletes or moves", () => {
  const { places } = policyOf("ask", {
    files: ["a.txt", "b.txt", ".c.txt", "d.md"].map((name) => `${HOME}/notes/${name}`),
    links: { [`${ROOT}/link`]: `${HOME}/notes/d.md` },
  });
  const cases: Record<string, string[]> = {
    "cat ~/notes/a.txt 2>/dev/null >/dev/tcp/localhost/1": [],
    "rm $(pick)": [],
    "cd ~/notes && echo x >> new.txt": [`${HOME}/notes/new.txt`],
    "rm ~/notes/*.txt": [`${HOME}/notes/a.txt`, `${HOME}/notes/b.txt`],
    "mv ~/notes/a.txt docs": [`${HOME}/notes/a.txt`, `${ROOT}/docs`, `${ROOT}/docs/a.txt`],
    "sed -i s/a/b/ link": [`${ROOT}/link`, `${HOME}/notes/d.md`],
    "rm link": [`${ROOT}/link`],
  };
  for (const [command, paths] of Object.entries(cases)) assert.deepEqual(writtenPaths(command, places), paths, command);
});
