/** What has been added to a running total. One that has shrunk was started anew. */
export function growth(total: number, before: number): number {
  return total < before ? total : total - before;
}
