import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Scratch } from "../support/scratch.ts";
import { act, bash, picture, said, write } from "./support.ts";

// Few names, so that files, folders and links often take each other's place.
const path = fc.array(fc.constantFrom("a", "b c", "é"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const content = fc.constantFrom("", "x", "y", "one\\r\\n", "\\0\\377");
const place = (at: string) => `mkdir -p "$(dirname '${at}')"; rm -rf '${at}'`;
const operation = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(path, content).map(([at, text]) => `${place(at)}; printf '${text}' > '${at}'`) },
  fc.tuple(path, content).map(([at, text]) => `[ -L '${at}' ] || printf '${text}' >> '${at}'`),
  path.map((at) => `rm -rf '${at}'`),
  path.map((at) => `${place(at)}; mkdir '${at}'`),
  path.map((at) => `[ -f '${at}' ] && chmod +x '${at}'`),
  path.map((at) => `${place(at)}; (umask 077; echo secret > '${at}')`),
  fc.tuple(path, path).map(([at, to]) => `${place(at)}; ln -s '${to}' '${at}'`),
  fc.tuple(path, path).map(([from, to]) => `mv '${from}' '${to}'`),
);
const command = fc.array(operation, { minLength: 1, maxLength: 5 }).map((all) => all.join("\n"));
const step = fc.oneof(
  { weight: 2, arbitrary: command.map(bash) },
  fc.tuple(path, content).map(([at, text]) => write(at, text)),
);
const turns = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 });

Deno.test(
  { name: "any changes are undone and redone exactly", sanitizeOps: false, sanitizeResources: false },
  async () => {
    const property = fc.asyncProperty(command, turns, async (start, all) => {
      const s = new Scratch();
      try {
        s.git("init", "-q");
        s.settings({ check: false });
        await s.spawn(["sh", "-c", start]).done;
        const driver = await s.open();
        const pictures = [picture(s.project)];
        for (const steps of all) {
          await act(s, driver, steps);
          pictures.push(picture(s.project));
        }
        for (const earlier of pictures.slice(0, -1).reverse()) {
          await said(driver, "/undo");
          assert.deepEqual(picture(s.project), earlier);
        }
        await said(driver, "/redo all");
        assert.deepEqual(picture(s.project), pictures.at(-1));
        await said(driver, "/rewind all");
        assert.deepEqual(picture(s.project), pictures[0]);
      } finally {
        await s.dispose();
      }
    });
    await fc.assert(property, {
      seed: 4,
      numRuns: Number(Deno.env.get("KOLK_PROPERTY_RUNS") ?? 25),
      endOnFailure: true,
    });
  },
);
