/** Calls added since Linux 5.1 have one number on all processors. */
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

/** How seccomp names this processor's own calling convention. */
export const AUDIT_ARCH = { x86_64: 0xc000003e, aarch64: 0xc00000b7 }[Deno.build.arch];
