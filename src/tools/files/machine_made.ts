/** Lock files, bundles and the like: text that nobody reads, and that would swamp a model. */
export function isMachineMade(path: string): boolean {
  return /(?:\.lock|-lock\.\w+|\.min\.\w+|\.map|\.sum|\.svg|\.log)$/i.test(path);
}
