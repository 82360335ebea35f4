// The order of calls to Windows, against a stand-in for kernel32 and with real processes.
import assert from "node:assert/strict";
import { JobObjects } from "../../src/platform/windows/job_objects.ts";
import { isRunning, scenario } from "../support/scratch.ts";

function kernel({ refuses = false } = {}) {
  const open = new Set<object>();
  const handle = (fields: object) => (open.add(fields), fields);
  const calls = {
    CreateJobObjectW: () => handle({}),
    SetInformationJobObject: (job, _, limits) => job.endsOnClose = limits[4] === 0x2000,
    OpenProcess: (_access, _inherit, pid) => handle({ pid }),
    AssignProcessToJobObject: (job, { pid }) => refuses ? 0 : job.pid = pid,
    QueryInformationJobObject: ({ pid }, _, accounts) => accounts[10] = Number(Boolean(pid) && isRunning(pid)),
    TerminateJobObject: ({ pid }) => pid && Deno.kill(pid, "SIGKILL"),
    CloseHandle: (closed) => assert.ok(open.delete(closed), "closed twice"),
  };
  return { open, jobs: new JobObjects(() => calls) };
}

for (const refuses of [false, true]) {
  scenario(
    `closing ends what runs and frees each handle once${refuses ? ", also if no job takes it" : ""}`,
    async (s) => {
      const { open, jobs } = kernel({ refuses });
      const place = { cwd: s.cwd, env: s.env };
      const short = await jobs.start(["echo", "hi"], place);
      assert.deepEqual([await new Response(short.output).text(), await short.exited, short.alive()], [
        "hi\n",
        0,
        false,
      ]);
      await assert.rejects(jobs.start(["no-such-program"], place));
      const long = await jobs.startPiped(["cat"], place);
      assert.deepEqual([long.alive(), [...open].map(({ endsOnClose }) => endsOnClose)], [true, [true]]);
      await jobs.close();
      assert.deepEqual([await long.exited, long.alive(), open.size], [137, false, 0]);
    },
  );
}

scenario("a command that is to be confined never runs loose", async (s) => {
  const start = kernel().jobs.start(["touch", "ran"], { cwd: s.cwd, env: s.env }, () => assert.fail());
  await assert.rejects(start, /no sandbox/);
  assert.equal(s.read("ran"), null);
});
