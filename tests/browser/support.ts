// Real Chromium. With SCREENSHOTS set to a folder, each page that a test stops at is also saved there.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Frame, type Locator, type Page } from "playwright-core";
import { type Scratch, until } from "../support/scratch.ts";

const LOOKS = [[390, 780, "light"], [390, 780, "dark"], [1280, 800, "light"]] as const;
const PROGRAMS = ["chromium", "chromium-browser", "google-chrome"];

export async function openBrowser(s: Scratch) {
  const executablePath = Deno.env.get("CHROMIUM") ??
    s.env.PATH.split(":").flatMap((folder) => PROGRAMS.map((name) => join(folder, name))).find(existsSync);
  assert.ok(executablePath, "These tests need Chromium. Put it on PATH, or name it in CHROMIUM.");
  const context = await chromium.launchPersistentContext(s.path(`../browser-${crypto.randomUUID()}`), {
    executablePath,
    env: s.env,
    args: ["--disable-quic", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    viewport: { width: 390, height: 780 },
  });
  s.after(() => context.close());
  context.setDefaultTimeout(60_000);
  const page = context.pages()[0];
  const addresses: string[] = [];
  const complaints: string[] = [];
  page.on("request", (request) => addresses.push(request.url()));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()));
  return {
    ...controls(page, complaints),
    addresses,
    newTab: async () => controls(await context.newPage(), complaints),
  };
}

function controls(page: Page, complaints: string[]) {
  /** The streamed frame is replaced whenever it reconnects. */
  const live = () => page.frames().findLast((frame) => frame.url().includes("?framed"));
  const visible = async (locate: (frame: Frame) => Locator) => {
    const found = live() && locate(live()!).filter({ visible: true });
    return await found?.count().catch(() => 0) ? found!.first() : undefined;
  };
  const find = (locate: (frame: Frame) => Locator) => until(`${locate}`, () => visible(locate));
  const text = async () => await live()?.evaluate<string>("document.body.innerText").catch(() => "") ?? "";
  const has = async (wanted: string | RegExp) => {
    const all = await text();
    return typeof wanted === "string" ? all.includes(wanted) : wanted.test(all);
  };
  const button = (name: string) => find((frame) => frame.getByRole("button", { name, exact: true }));
  return {
    page,
    live,
    find,
    text,
    button,
    shows: (wanted: string | RegExp) => until(`${wanted}`, () => has(wanted)),
    gone: (unwanted: string) => until(`the end of ${unwanted}`, async () => await text() && !await has(unwanted)),
    press: async (name: string) => await (await button(name)).click({ noWaitAfter: true }),
    /** Taps the same spot twice, whatever is there the second time. */
    doubleTap: async (target: Locator, gapMs = 250) => {
      await target.hover();
      const { x, y, width, height } = (await target.boundingBox())!;
      const devtools = await page.context().newCDPSession(page);
      for (const wait of [gapMs, 0]) {
        for (const type of ["mousePressed", "mouseReleased"] as const) {
          const tap = { type, x: x + width / 2, y: y + height / 2, button: "left", clickCount: 1 } as const;
          devtools.send("Input.dispatchMouseEvent", tap).catch(() => {});
        }
        await new Promise((resolve) => setTimeout(resolve, wait));
      }
    },
    pair: async (code: string) => {
      await page.getByLabel("Pairing code").fill(code);
      await page.getByRole("button", { name: "Pair" }).click();
      await page.getByText(/Wrong code|Usage/).first().waitFor();
    },
    send: async (prompt: string) => {
      await page.getByLabel("Prompt").fill(prompt);
      const before = page.url();
      await page.getByRole("button", { name: "Send" }).click();
      await page.waitForURL((url) => url.href !== before, { waitUntil: "commit" });
    },
    screenshot: (name: string) => screenshot(page, name),
    /** Holds what must be true of every page, at each width. */
    inspect: async (name: string) => {
      await inspect(page, name);
      assert.deepEqual(complaints, []);
    },
  };
}

async function inspect(page: Page, name: string) {
  for (const [width, height, colorScheme] of LOOKS) {
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme });
    for (const frame of page.frames().filter((frame) => frame.url().startsWith("http"))) {
      const found = await frame.evaluate(`({
        scripts: document.querySelectorAll("script, img, [onerror]").length,
        overflows: [document.documentElement, document.querySelector("main")].some((it) => it.scrollWidth > it.clientWidth),
        isStyled: getComputedStyle(document.body).marginTop === "0px",
      })`);
      assert.deepEqual(found, { scripts: 0, overflows: false, isStyled: true }, `${name} at ${width}`);
    }
    await screenshot(page, `${name}-${width}-${colorScheme}`);
  }
}

async function screenshot(page: Page, name: string) {
  const folder = Deno.env.get("SCREENSHOTS");
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}
