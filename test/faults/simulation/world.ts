import { setImmediate } from 'node:timers/promises';
import { seededRandom } from '../../support/mutations.ts';

/** A clock, a random source and an order of events that all follow from one seed. */
export class World {
  /** Late in a day, so that runs cross midnight. */
  nowMs = Date.UTC(2026, 2, 1, 23, 50);
  events = [];
  ids = 0;
  counts = {};
  /** Real work that the last event began, and that must end before the next so that the order stays the seed's. */
  disk = undefined;

  constructor(seed) {
    this.random = seededRandom(seed);
  }

  chance = (probability) => this.random() < probability;
  below = (limit) => Math.floor(this.random() * limit);
  pick = (items) => items[this.below(items.length)];
  uniqueId = () => (++this.ids).toString(16).padStart(16, '0');

  count(what) {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  after(delayMs, action) {
    const atMs = this.nowMs + Math.ceil(delayMs);
    const place = this.events.findLastIndex((event) => event.atMs > atMs) + 1;
    this.events.splice(place, 0, { atMs, action });
  }

  afterOnDisk(delayMs, work) {
    this.after(delayMs, () => {
      this.disk = work();
    });
  }

  sleep = (ms) => new Promise((resolve) => this.after(ms, resolve));

  /** Runs until nothing is left to happen. After each event, all code runs on to its next wait. */
  async run() {
    await setImmediate();
    for (let steps = 0; this.events.length > 0; steps++) {
      if (steps > 200_000) throw new Error('the run does not come to rest');
      const { atMs, action } = this.events.pop();
      this.nowMs = atMs;
      action();
      await this.disk;
      await setImmediate();
    }
  }
}
