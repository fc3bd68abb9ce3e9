import type { Moment } from '../detection/model.ts';
import type { Random } from '../detection/random.ts';
import type { Site } from './model.ts';

export const SAMPLES_PER_MIB = 2;

/** One stack's share of a site, in samples or goroutines. */
export interface Row {
  live: number;
  /** Not yet collected. */
  dead: number;
  allocated: number;
}

/** One site in one process. A sample lives as long as its object, and new objects are sampled at random. */
export class SampledSite {
  /** At the site's stack and, where it is inlined, at its caller's. */
  readonly rows: Row[];
  /** The row that takes new objects. */
  current: Row;
  /** The true amount, in the unit of the rows. */
  private level = 0;
  private age = 0;

  constructor(
    readonly site: Site,
    private readonly random: Random,
  ) {
    this.rows = Array.from({ length: site.inlinedAfterHours ? 2 : 1 }, () => ({ live: 0, dead: 0, allocated: 0 }));
    this.current = this.rows[0];
  }

  /** Brings the samples up to the moment, at which the site truly holds `amount`. */
  sample(moment: Moment, amount: number, keepsDead: boolean): void {
    const { kind, lifetimeHours, replacesItself, isEvicting, keptShare = 1, inlinedAfterHours } = this.site;
    const level = kind === 'goroutine' ? amount : amount * SAMPLES_PER_MIB;
    const lifetimes = lifetimeHours && (isEvicting?.(moment) ?? true) ? (moment.age - this.age) / lifetimeHours : 0;
    const before = this.level;
    this.level = level;
    this.age = moment.age;
    if (inlinedAfterHours && moment.age > inlinedAfterHours) this.current = this.rows[1];
    const { current, random } = this;
    if (kind === 'block' || (kind === 'goroutine' && !lifetimeHours)) {
      if (current.live !== Math.floor(level)) current.allocated++;
      current.live = Math.floor(level);
      return;
    }
    if (lifetimes === 0 && level === before) return;
    const kept = Math.min(level, replacesItself ? Math.max(0, 2 * before - level) : before * Math.exp(-lifetimes));
    for (const row of this.rows) {
      const freed = row.live > 0 ? random.binomial(row.live, 1 - kept / before) : 0;
      row.live -= freed;
      if (keepsDead) row.dead += freed;
    }
    const born = random.poisson(level - kept);
    current.live += born;
    // Objects that came and went between two profiles show in the counter alone.
    const passing = level * (lifetimes - 1 + Math.exp(-lifetimes));
    current.allocated += born + passing + (level - kept + passing) * (1 / keptShare - 1);
  }
}
