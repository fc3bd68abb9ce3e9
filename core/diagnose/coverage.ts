// What the data could have shown.
import type { Rates } from '../detect/growth.ts';
import { lastOf } from '../detect/series.ts';
import { judgedTypesOf, type Table } from '../detect/table.ts';
import type { ProcessHistory } from '../history/history.ts';
import { HOUR_MS, MINUTE_MS } from '../time.ts';
import type { Study } from './study.ts';

/** A fast leak shows in fewer, but their silence would mean nothing. */
export const NEEDED = { profiles: 12, spanMs: 10 * MINUTE_MS };

/** The slowest steady leak that the running processes would have shown. Empty when none has enough profiles. */
export function smallestRatesOf(study: Study, running: readonly ProcessHistory[]): Rates {
  const smallestRates: Rates = {};
  for (const process of running) {
    for (const type of judgedTypesOf(process)) {
      const { timesMs, grain } = study.tableOf(process, type) as Table;
      const spanMs = lastOf(timesMs) - timesMs[0];
      if (timesMs.length < NEEDED.profiles || spanMs < NEEDED.spanMs) continue;
      const rate = (2 * grain.leastGain * HOUR_MS) / spanMs;
      smallestRates[type] = Math.min(rate, smallestRates[type] ?? rate);
    }
  }
  return smallestRates;
}
