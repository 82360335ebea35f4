// An endpoint's own headers, whose values may name environment variables as `${NAME}`.
import type { Environment } from "../../platform/environment.ts";
import { usageError } from "../../protocol/errors.ts";
import { KeyHandle } from "../../safety/secrets/key_handle.ts";
import { succeeds } from "../../util/attempt.ts";

type HeaderTable = Readonly<Record<string, string>>;

const VARIABLE = /\$\{(\w+)\}/g;
const SECRET_NAME = /auth|key|token|secret|password|cookie|credential|signature/i;

/** Returns the variables that hold a credential, going by their own names or those of their headers. */
export function secretVariablesIn(headers: HeaderTable = {}): string[] {
  return Object.entries(headers).flatMap(([header, value]) =>
    [...value.matchAll(VARIABLE)].map(([, name = ""]) => name).filter((name) => SECRET_NAME.test(header + name))
  );
}

/** Fills in the variables, and passes each credential to `maskKey`. `origin` names the setting in errors. */
export function resolveHeaders(
  headers: HeaderTable,
  origin: string,
  { env, maskKey }: { env: Environment; maskKey(key: KeyHandle): void },
): Record<string, KeyHandle> {
  return Object.fromEntries(
    Object.entries(headers).map(([header, written]) => {
      const value = written.replace(VARIABLE, (_, name: string) => {
        const found = env[name]?.trim();
        if (!found) throw usageError(`The header ${header} of ${origin} needs the variable ${name}. Set it.`);
        return found;
      });
      if (!succeeds(() => new Headers([[header, value]]))) {
        throw usageError(`The header ${header} of ${origin} has an invalid character. Correct its name or value.`);
      }
      if (SECRET_NAME.test(header) || secretVariablesIn({ [header]: written }).length) {
        maskKey(new KeyHandle(header, value.replace(/^(?:Bearer|Basic) /i, "")));
      }
      return [header, new KeyHandle(header, value)];
    }),
  );
}
