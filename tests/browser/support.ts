// Real Chromium. With SCREENSHOTS set to a folder, each page that a test stops at is also saved there.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import type { Scratch } from "../support/scratch.ts";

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
  // The list of sessions loads itself again every few seconds, which would pull it from under a test.
  await context.addInitScript(`location.pathname === "/" &&
    navigation.addEventListener("navigate", (event) => event.navigationType === "reload" && event.preventDefault())`);
  const page = context.pages()[0];
  const addresses: string[] = [];
  const complaints: string[] = [];
  page.on("request", (request) => addresses.push(request.url()));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()));
  const transcript = page.frameLocator("iframe");
  return {
    page,
    transcript,
    addresses,
    /** Waits for text in the transcript that is not hidden. */
    shows: (text: string | RegExp) => transcript.getByText(text).filter({ visible: true }).first().waitFor(),
    gone: (text: string) => transcript.getByText(text).filter({ visible: true }).waitFor({ state: "detached" }),
    press: (name: string) => transcript.getByRole("button", { name, exact: true }).click({ noWaitAfter: true }),
    pair: async (code: string) => {
      await page.getByLabel("Pairing code").fill(code);
      await page.getByRole("button", { name: "Pair" }).click();
    },
    send: async (prompt: string) => {
      await page.getByLabel("Prompt").fill(prompt);
      await page.getByRole("button", { name: "Send" }).click();
    },
    /** Holds what must be true of every page, at each width. */
    inspect: async (name: string) => {
      await inspect(page, name);
      assert.deepEqual(complaints, []);
    },
  };
}

async function inspect(page: Page, name: string) {
  const folder = Deno.env.get("SCREENSHOTS");
  for (const [width, height, colorScheme] of LOOKS) {
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme });
    for (const frame of page.frames()) {
      const found = await frame.evaluate(`({
        scripts: document.querySelectorAll("script, img, [onerror]").length,
        overflows: [document.documentElement, document.querySelector("main")].some((it) => it.scrollWidth > it.clientWidth),
        isStyled: getComputedStyle(document.body).marginTop === "0px",
      })`);
      assert.deepEqual(found, { scripts: 0, overflows: false, isStyled: true }, `${name} at ${width}`);
    }
    if (folder) await page.screenshot({ path: join(folder, `${name}-${width}-${colorScheme}.png`) });
  }
}
