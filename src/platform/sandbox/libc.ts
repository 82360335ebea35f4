type Argument = number | bigint | Uint8Array<ArrayBuffer>;

/** Raw Linux system calls. Each gives the call's result, which is -1 on failure. */
export interface Libc {
  call(number: number, ...args: Argument[]): number;
  /** Replaces this process, and returns only if that fails. */
  exec(argv: readonly string[]): void;
  /** For a pointer within a struct. It is valid until `close`. */
  addressOf(bytes: Uint8Array<ArrayBuffer>): bigint;
  close(): void;
}

export function openLibc(): Libc {
  const library = Deno.dlopen("libc.so.6", {
    syscall: { parameters: ["i64", "i64", "i64", "i64", "i64", "i64"], result: "i64" },
    execv: { parameters: ["buffer", "buffer"], result: "i32" },
  });
  // The garbage collector cannot see that a number points to a buffer.
  const pointedTo: Uint8Array[] = [];
  const addressOf = (bytes: Uint8Array<ArrayBuffer>): bigint => {
    pointedTo.push(bytes);
    return Deno.UnsafePointer.value(Deno.UnsafePointer.of(bytes));
  };
  return {
    addressOf,
    call(number, ...args): number {
      const word = (index: number): bigint => {
        const argument = args[index] ?? 0;
        return argument instanceof Uint8Array ? addressOf(argument) : BigInt(argument);
      };
      return Number(library.symbols.syscall(BigInt(number), word(0), word(1), word(2), word(3), word(4)));
    },
    exec(argv): void {
      const strings = argv.map(cString);
      library.symbols.execv(cString(argv[0] ?? ""), words(...strings.map(addressOf), 0));
    },
    close: () => library.close(),
  };
}

export function cString(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(`${text}\0`);
}

/** A struct of 64-bit fields. Both supported processors are little-endian, so a last field may be narrower. */
export function words(...values: (number | bigint)[]): Uint8Array<ArrayBuffer> {
  return new Uint8Array(BigUint64Array.from(values, BigInt).buffer);
}

/** For a call whose failure must stop everything. `what` reads like "a seccomp filter". */
export function insist(result: number, what: string): number {
  if (result < 0) throw new Error(`the kernel refused ${what}`);
  return result;
}
