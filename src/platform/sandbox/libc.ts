type Argument = number | bigint | Uint8Array<ArrayBuffer>;

/** Makes raw Linux system calls. Each returns -1 on failure. */
export interface Libc {
  call(number: number, ...args: Argument[]): number;
  exec(argv: readonly string[]): void;
  /** Returns an address for use inside a struct. It is valid until `close`. */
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

/** Packs a struct of 64-bit fields. Both supported CPUs are little-endian, so the last field may be narrower. */
export function words(...values: (number | bigint)[]): Uint8Array<ArrayBuffer> {
  return new Uint8Array(BigUint64Array.from(values, BigInt).buffer);
}

/** Throws if the call failed. `what` reads like "a seccomp filter". */
export function checkSyscall(result: number, what: string): number {
  if (result < 0) throw new Error(`the kernel refused ${what}`);
  return result;
}

/** Calls added since Linux 5.1 have the same number on every architecture. */
const COMMON = {
  ioUringSetup: 425,
  ioUringEnter: 426,
  ioUringRegister: 427,
  closeRange: 436,
  openat2: 437,
  landlockCreateRuleset: 444,
  landlockAddRule: 445,
  landlockRestrictSelf: 446,
};

const BY_PROCESSOR = {
  x86_64: {
    open: 2,
    close: 3,
    socket: 41,
    socketpair: 53,
    truncate: 76,
    capget: 125,
    capset: 126,
    prctl: 157,
    openat: 257,
  },
  aarch64: {
    open: undefined,
    close: 57,
    socket: 198,
    socketpair: 199,
    truncate: 45,
    capget: 90,
    capset: 91,
    prctl: 167,
    openat: 56,
  },
};

export const SYSCALL = { ...COMMON, ...BY_PROCESSOR[Deno.build.arch] };

export const AUDIT_ARCH = { x86_64: 0xc000003e, aarch64: 0xc00000b7 }[Deno.build.arch];
