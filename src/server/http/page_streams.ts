import { sleep } from "../../util/time.ts";
import { MAX_PAGE_STREAMS } from "../limits.ts";

const PAUSE_MS = 4000;

interface Browser {
  /** The paths of the pages that it has opened, oldest first. */
  viewed: Set<string>;
  streams: Set<PageStream>;
  isPausing: boolean;
}

export interface PageStream {
  path: string;
  /** Whether it may stay open. */
  isAllowed(): boolean;
  close(): void;
}

/**
 * Shares a browser's six connections among its tabs. The pages opened last get a stream each, and the others poll, so
 * that a connection is always free for a form or a link.
 */
export class PageStreams {
  readonly #browsers = new Map<string, Browser>();

  onViewed(browser: string, path: string): void {
    const { viewed } = this.#browser(browser);
    viewed.delete(path);
    viewed.add(path);
  }

  open(browser: string, path: string): PageStream {
    const { viewed, streams } = this.#browser(browser);
    const stream: PageStream = {
      path,
      isAllowed(): boolean {
        const order = [...viewed];
        // Of several streams of one page, the newest comes first, because the others may be broken connections.
        const ranked = [...streams].reverse().sort((a, b) => order.indexOf(b.path) - order.indexOf(a.path));
        return ranked.indexOf(stream) < MAX_PAGE_STREAMS;
      },
      close: () => void streams.delete(stream),
    };
    streams.add(stream);
    return stream;
  }

  /** Delays a polling page's next load. A browser gets one delay at a time, because that takes a connection too. */
  async pause(name: string): Promise<void> {
    const browser = this.#browser(name);
    if (browser.isPausing) return;
    browser.isPausing = true;
    await sleep(PAUSE_MS);
    browser.isPausing = false;
  }

  #browser(name: string): Browser {
    const browser = this.#browsers.get(name) ?? { viewed: new Set(), streams: new Set(), isPausing: false };
    this.#browsers.set(name, browser);
    return browser;
  }
}
