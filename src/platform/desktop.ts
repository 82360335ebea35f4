import { KolkError } from "../protocol/errors.ts";
import { imageTypeOf } from "../util/images.ts";
import { type Environment, ON_WINDOWS } from "./environment.ts";
import { join } from "./paths.ts";
import { findSh } from "./programs.ts";
import { runInForeground } from "./terminal.ts";
import { launchOf } from "./windows/programs.ts";

const CLIPBOARD_MS = 5000;

/** Opens the text in `$VISUAL` or `$EDITOR`, and returns the edited text. */
export async function editInEditor(text: string, env: Environment): Promise<string> {
  const editor = env.VISUAL || env.EDITOR || (ON_WINDOWS ? "notepad" : "vi");
  const folder = Deno.makeTempDirSync({ prefix: "kolk-" });
  const file = join(folder, "prompt.md");
  try {
    Deno.writeTextFileSync(file, text);
    const launch = launchOf([findSh(env), "-c", `${editor} "$1"`, "sh", file], env);
    const code = await runInForeground({ argv: launch.argv, cwd: ".", without: [] }, launch.env);
    if (code) {
      throw new KolkError(
        `${editor} exited with ${code}, so the prompt is unchanged. Check $EDITOR.`,
      );
    }
    return new TextDecoder().decode(Deno.readFileSync(file)).replaceAll("\r\n", "\n").trimEnd();
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

/** Failures are silent, so callers should also print the URL. */
export function openInBrowser(url: string, env: Environment): void {
  const isMac = Deno.build.os === "darwin" && !env.SSH_TTY;
  const [program, ...args] = [
    env.BROWSER && [env.BROWSER],
    isMac && ["open"],
    // `start` needs cmd, which would interpret an & in the URL.
    ON_WINDOWS && ["rundll32", "url.dll,FileProtocolHandler"],
    (env.DISPLAY || env.WAYLAND_DISPLAY) && ["xdg-open"],
  ].find(Array.isArray) ?? [];
  const pipes = { stdin: "null", stdout: "null", stderr: "null" } as const;
  try {
    // The browser is detached, so that Ctrl+C in kolk does not kill it.
    if (program) {
      new Deno.Command(program, { args: [...args, url], env, clearEnv: true, detached: true, ...pipes }).spawn()
        .unref();
    }
  } catch {
    // No browser is installed.
  }
}

/** Returns whether a clipboard program or tmux accepted the text. */
export async function copyToClipboard(text: string, env: Environment): Promise<boolean> {
  const programs = [
    Deno.build.os === "darwin" && !env.SSH_TTY && ["/usr/bin/env", "LC_ALL=en_US.UTF-8", "pbcopy"],
    env.WAYLAND_DISPLAY && ["wl-copy"],
    env.DISPLAY && ["xclip", "-selection", "clipboard"],
    env.DISPLAY && ["xsel", "--clipboard", "--input"],
    env.TMUX && ["tmux", "load-buffer", "-w", "-"],
  ].filter(Array.isArray);
  for (const [program, ...args] of programs) {
    try {
      const pipes = { stdin: "piped", stdout: "null", stderr: "null" } as const;
      const child = new Deno.Command(program, { args, env, clearEnv: true, ...pipes }).spawn();
      await new Blob([text]).stream().pipeTo(child.stdin);
      if ((await child.status).success) return true;
    } catch {
      // This program is not installed, but the next one may be.
    }
  }
  return false;
}

const WINDOWS_IMAGE = "$image = Get-Clipboard -Format Image; $png = New-Object IO.MemoryStream; " +
  "$image.Save($png, 'Png'); [Convert]::ToBase64String($png.ToArray())";

/** Returns the clipboard's image as a PNG, or undefined if there is none or no program to read it. */
export async function imageFromClipboard(env: Environment): Promise<Uint8Array | undefined> {
  const asText = (bytes: Uint8Array): string => new TextDecoder().decode(bytes).trim();
  const readers: { when: unknown; argv: [string, ...string[]]; decode?(output: Uint8Array): Uint8Array }[] = [
    {
      when: Deno.build.os === "darwin",
      argv: ["osascript", "-e", "the clipboard as «class PNGf»"],
      decode: (output) => Uint8Array.fromHex(asText(output).replace(/^«data PNGf|»$/g, "")),
    },
    { when: env.WAYLAND_DISPLAY, argv: ["wl-paste", "--type", "image/png"] },
    { when: env.DISPLAY, argv: ["xclip", "-selection", "clipboard", "-target", "image/png", "-out"] },
    {
      when: ON_WINDOWS || env.WSL_DISTRO_NAME,
      argv: ["powershell.exe", "-NoProfile", "-Command", WINDOWS_IMAGE],
      decode: (output) => Uint8Array.fromBase64(asText(output)),
    },
  ];
  for (const { argv: [program, ...args], decode } of readers.filter(({ when }) => when)) {
    try {
      const options = { args, env, clearEnv: true, stdin: "null", signal: AbortSignal.timeout(CLIPBOARD_MS) } as const;
      const { stdout } = await new Deno.Command(program, options).output();
      const image = decode?.(stdout) ?? stdout;
      if (imageTypeOf(image)) return image;
    } catch {
      // This program is not installed, but the next one may be.
    }
  }
  return undefined;
}
