export interface Target {
  name: string;
  /** What `deno compile --target` takes. */
  triple: string;
  /** npm's names for the platform. */
  npm: { os: string; cpu: string };
}

export const TARGETS: readonly Target[] = [
  { name: "linux-x64", triple: "x86_64-unknown-linux-gnu", npm: { os: "linux", cpu: "x64" } },
  { name: "linux-arm64", triple: "aarch64-unknown-linux-gnu", npm: { os: "linux", cpu: "arm64" } },
  { name: "macos-x64", triple: "x86_64-apple-darwin", npm: { os: "darwin", cpu: "x64" } },
  { name: "macos-arm64", triple: "aarch64-apple-darwin", npm: { os: "darwin", cpu: "arm64" } },
  { name: "windows-x64", triple: "x86_64-pc-windows-msvc", npm: { os: "win32", cpu: "x64" } },
];
