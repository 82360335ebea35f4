/** What the user's request says of a change. A block alone cannot tell a new item from a new version of an old one. */
export interface Aim {
  /** It asks for something more, so what is merely like an old item stands beside it. */
  adds: boolean;
  /** It asks for a second thing of the same name, such as an overload. */
  duplicates: boolean;
  mayRemove(name: string): boolean;
  mentions(word: string): boolean;
}
