import { randomInt } from "node:crypto";
import type { DeviceAccess } from "../../protocol/devices.ts";
import { isSameSecret } from "./tokens.ts";

export const CODE_MINUTES = 2;
const CODE_ATTEMPTS = 5;

export interface PairingCode {
  code: string;
  terms: DeviceAccess;
  until: number;
}

/** Issues and redeems a server's single pairing code, which is kept only in memory. */
export class PairingCodes {
  #active: PairingCode | undefined;
  #attemptsLeft = 0;

  constructor(private readonly now: () => number) {}

  get attemptsLeft(): number {
    return this.#active && this.now() < this.#active.until ? this.#attemptsLeft : 0;
  }

  /** Replaces any active code. */
  create(terms: DeviceAccess): PairingCode {
    this.#attemptsLeft = CODE_ATTEMPTS;
    const code = String(randomInt(1_000_000)).padStart(6, "0");
    return this.#active = { code, terms, until: this.now() + CODE_MINUTES * 60_000 };
  }

  /** Returns undefined if the code is wrong or no code is active. */
  redeem(code: string): DeviceAccess | undefined {
    if (!this.#active || !this.attemptsLeft) return undefined;
    const isRight = isSameSecret(code, this.#active.code);
    this.#attemptsLeft = isRight ? 0 : this.#attemptsLeft - 1;
    return isRight ? this.#active.terms : undefined;
  }
}

const SYSTEMS = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];
/** The order matters, because each browser's user agent also names those after it. */
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrom|CriOS/, Safari: /Safari/ };

export function nameFromUserAgent(agent = ""): string {
  const system = SYSTEMS.find((name) => agent.includes(name));
  const browser = Object.entries(BROWSERS).find(([, sign]) => sign.test(agent))?.[0];
  return browser && system ? `${browser} on ${system}` : /^[\w.-]{1,30}/.exec(agent)?.[0] ?? "A device";
}
