// What a process takes from its memory limit.
import type { ProcessHistory } from '../history/history.ts';
import { sizeBytesOf } from '../parameters.ts';
import type { LanguageRuntime } from '../runtimes/language-runtime.ts';
import type { Curve } from './series.ts';
import { isTasks } from './table.ts';

export const limitBytesOf = ({ source }: ProcessHistory, fallbackBytes?: number): number | undefined =>
  source.memoryLimitBytes ?? (sizeBytesOf(source.labels.memory_limit ?? '') || fallbackBytes);

/** The memory that an amount of a sample type takes. It works for rates too. */
export function bytesOf(
  type: string,
  amount: number,
  runtime: LanguageRuntime,
  headroom = runtime.headroom.usual,
): number {
  if (type === 'inuse_space') return amount * headroom;
  if (type === 'resident_space') return amount;
  return isTasks(type) ? amount * runtime.taskBytes : 0;
}

/** What the heap and the goroutines take together, with `read` choosing one value of each series. */
export function footprintOf(
  { totals }: ProcessHistory,
  runtime: LanguageRuntime,
  read: (series: Curve) => number,
  headroom?: number,
): number {
  const part = (type: 'inuse_space' | 'goroutine'): number =>
    totals[type] ? bytesOf(type, read(totals[type]), runtime, headroom) : 0;
  return part('inuse_space') + part('goroutine');
}

/** The resident size if it was sent, and otherwise the footprint. */
export const usedBytesOf = (
  process: ProcessHistory,
  runtime: LanguageRuntime,
  read: (series: Curve) => number,
  headroom?: number,
): number =>
  process.residentBytes.values.length > 0 ? read(process.residentBytes) : footprintOf(process, runtime, read, headroom);
