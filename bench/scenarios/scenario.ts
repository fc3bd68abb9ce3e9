import { sumOf } from '../../core/common/statistics.ts';
import type { Recording } from '../recording.ts';
import type { Bucket } from '../systems/minio.ts';
import type { System } from '../systems/system.ts';

export interface Bench {
  recordings: Recording[];
  /** Tidemark first. */
  systems: System[];
  runs: number;
  /** Of the soak, and of the functions' run. */
  minutes: number;
  /** What each service gets to compact a week, before it is queried. */
  settleSeconds: number;
  /** Of live uploads, which are left out. */
  warmUpMinutes: number;
  /** Where the systems store, if not in folders. */
  bucket?: Bucket;
  /** The path of redis-server. */
  redis?: string;
  /** The path of Chromium. */
  chromium?: string;
}

/** Measures one thing and prints its table. */
export type Scenario = (bench: Bench) => Promise<void>;

export function requireSameTotals(what: string, totals: number[]): void {
  if (totals[0] > 0 && totals.every((total) => total === totals[0])) return;
  throw new Error(`The totals of ${what} differ (${totals.join(' and ')}), so the times cannot be compared.`);
}

/** The mean size of a recording's files, uncompressed. */
export function meanBytesOf({ processes }: Recording): number {
  const files = processes.flat();
  return sumOf(files, ({ length }) => length) / files.length;
}
