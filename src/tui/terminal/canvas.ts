// The only module that uses blessed.
import { EventEmitter } from "node:events";
import { createRequire } from "node:module";
import { charWidth, type Row, type Style } from "../text/row.ts";
import type { CellStyle } from "../theme.ts";

type Cell = [attribute: number, text: string];

interface BlessedScreen {
  lines: (Cell[] & { dirty?: boolean })[];
  program: { flush(): void; cols: number; rows: number };
  alloc(): void;
  render(): void;
}

/** blessed misreads many of today's terminfo files. These few sequences mean the same on every terminal. */
const TERMINFO = {
  name: "xterm-256color",
  names: ["xterm-256color"],
  bools: {},
  numbers: { max_colors: 256 },
  strings: { cursor_address: "\x1b[%i%p1%d;%p2%dH", parm_right_cursor: "\x1b[%p1%dC", clear_screen: "\x1b[H\x1b[2J" },
};
// blessed packs a cell's attribute as 9 bits of background, 9 of foreground, and above them the flags.
const DEFAULT_COLOUR = 0x1ff;
const PLAIN = DEFAULT_COLOUR << 9 | DEFAULT_COLOUR;

export class Canvas {
  #output = "";
  readonly #screen: BlessedScreen;

  private constructor(Screen: new (options: object) => BlessedScreen) {
    // kolk reads the keys itself, because blessed splits pastes and emoji, and takes Shift+Enter for text.
    const input = new EventEmitter();
    const output = Object.assign(new EventEmitter(), {
      writable: true,
      isTTY: true,
      write: (text: string) => this.#output += text,
    });
    this.#screen = new Screen({ input, output, terminal: TERMINFO.name, fullUnicode: true, forceUnicode: true });
    this.#screen.program.flush();
    this.#output = "";
  }

  static async open(): Promise<Canvas> {
    installNodeGlobals();
    const [{ default: Screen }, { default: Tput }, { default: unicode }] = await Promise.all([
      import("blessed/lib/widgets/screen.js"),
      import("blessed/lib/tput.js"),
      import("blessed/lib/unicode.js"),
    ]);
    // By default, blessed would catch signals and crashes, and exit with 0.
    Object.assign(Screen, { _bound: true });
    Object.assign(Tput.prototype, { readTerminfo: () => structuredClone(TERMINFO) });
    Object.assign(unicode, { charWidth });
    return new Canvas(Screen as unknown as new (options: object) => BlessedScreen);
  }

  /** Starts from an empty screen of this size. */
  clear(columns: number, rows: number): void {
    Object.assign(this.#screen.program, { cols: columns, rows });
    this.#screen.alloc();
  }

  /** Returns the output that makes the terminal show these rows. */
  paint(rows: readonly Row[], look: (style: Style) => CellStyle): string {
    this.#screen.lines.forEach((line, y) => {
      const cells = cellsOf(rows[y], look);
      line.forEach((cell, x) => {
        const [attribute, text] = cells[x] ?? [PLAIN, " "];
        if (cell[0] === attribute && cell[1] === text) return;
        line[x] = [attribute, text];
        line.dirty = true;
      });
    });
    this.#screen.render();
    this.#screen.program.flush();
    const output = this.#output;
    this.#output = "";
    return output;
  }
}

/** blessed predates Deno, and needs `__proto__` and `require` to exist before it loads. */
function installNodeGlobals(): void {
  Object.defineProperty(Object.prototype, "__proto__", {
    configurable: true,
    get(): unknown {
      return Object.getPrototypeOf(this);
    },
    set(prototype: object | null): void {
      Object.setPrototypeOf(this, prototype);
    },
  });
  Object.assign(globalThis, { require: createRequire(import.meta.url) });
}

function cellsOf(row: Row | undefined, look: (style: Style) => CellStyle): Cell[] {
  const cells: Cell[] = [];
  let last: Cell | undefined;
  for (const piece of row?.spans ?? []) {
    const { colour = DEFAULT_COLOUR, bold, underline, inverse } = look(piece);
    const attribute = ((bold ? 1 : 0) | (underline ? 2 : 0) | (inverse ? 8 : 0)) << 18 | colour << 9 | DEFAULT_COLOUR;
    for (const char of piece.text) {
      const width = charWidth(char);
      if (width) cells.push(last = [attribute, char < " " ? " " : char]);
      else if (last) last[1] += char;
      if (width === 2) cells.push([attribute, " "]);
    }
  }
  return cells;
}
