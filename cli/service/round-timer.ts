import { MINUTE_MS } from '../../core/common/time.ts';
import { isS3, type Settings } from '../../core/settings/settings.ts';

/** The worker's own timer, which bounds the wait of an upload that is held. */
export const LONGEST_HOLD_MS = MINUTE_MS;
/** With fewer uploads between two ticks, rounds cost too little to save any. */
const FLEET_UPLOADS = 20;
/** Someone who has read within this time is taken to be watching still. */
const WATCHING_MS = MINUTE_MS;

/** With Redis, other processes answer queries too. On S3 the interval is a minute already. */
export const mayHoldUploads = (settings: Settings): boolean =>
  !settings.redisUrl && !isS3(settings) && settings.flushSeconds === undefined;

/**
 * Asks for a round at each tick, unless a fleet is sending and nobody is reading. Each round stores a copy of every
 * workload's symbols and judges it, which for a fleet takes more CPU than reading its profiles does.
 */
export class RoundTimer {
  private readonly timer: NodeJS.Timeout;
  private uploads = 0;
  private lastReadMs = Number.NEGATIVE_INFINITY;
  private isHolding = false;

  constructor(
    private readonly wake: () => void,
    tickMs: number,
  ) {
    this.timer = setInterval(() => this.tick(), tickMs).unref();
  }

  noteUploads(count: number): void {
    this.uploads += count;
  }

  noteRead(): void {
    this.lastReadMs = performance.now();
    if (this.isHolding) this.tick();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private tick(): void {
    this.isHolding = this.uploads >= FLEET_UPLOADS && performance.now() - this.lastReadMs > WATCHING_MS;
    this.uploads = 0;
    if (!this.isHolding) this.wake();
  }
}
