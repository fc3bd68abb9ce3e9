import type { TimeRange } from '../common/time.ts';
import type { SampleType } from '../profile/sample-types.ts';
import type { Source } from '../profile/source.ts';
import type { Symbols } from '../profile/symbols.ts';

/** Profiles of one shape from one source: the block's points from `start` up to, but not including, `end`. */
export interface Stream {
  source: Source;
  types: SampleType[];
  period: number;
  start: number;
  end: number;
}

/** One entry for each stored profile. Within a stream they are mostly, but not always, in order of time. */
export interface Points {
  /** Equal for repeats of one profile. */
  ids: Float64Array;
  timesMs: Float64Array;
  durationsMs: Float64Array;
  /** Zero when not sent. */
  residentBytes: Float64Array;
}

export const POINT_FIELDS = ['ids', 'timesMs', 'durationsMs', 'residentBytes'] as const;

/**
 * The values of one sample type. Point `p` owns the entries from `offsets[p]` up to `offsets[p + 1]`. They are changes
 * against the point before it, except in a stream's first point and in deltas, which stand alone.
 */
export interface Column {
  offsets: Int32Array;
  stacks: Int32Array;
  changes: Float64Array;
}

/** The entries of the stacks and points that have no zero here. */
export interface WantedEntries {
  stacks?: Uint8Array;
  points?: Float64Array;
}

export type EntryVisitor = (stack: number, point: number, change: number) => void;

/** Visits a column's entries in the order of their stacks. */
export type StoredColumn = (wanted: WantedEntries, visit: EntryVisitor) => void;

/** What a fold keeps, for each of its points, of the profiles between that point and the next. */
export interface Bridges {
  /** How many profiles are left out. */
  skipped: Float64Array;
  /** What they add: for deltas their sum, and for a gauge their excess over the point, times milliseconds. */
  totals: Float64Array;
  /** The point's cadence, or zero where all the profiles that decide it are kept. */
  cadencesMs: Float64Array;
}

/** `live` symbols cover the stacks of gauges, which are few; `all` extends them and keeps their numbers. */
export type SymbolScope = 'live' | 'all';

/** Profiles of one workload. A stored block decodes each part on first use. */
export interface Block {
  readonly streams: readonly Stream[];
  readonly points: Points;
  /** Only in a fold. */
  readonly bridges?: Bridges;
  /** Each point's total, and zero for points without the type. */
  totals(type: string): Float64Array;
  column(type: string): Column;
  /** The column as it is stored, unless it is decoded or has been asked for before. One pass needs no more. */
  storedColumn?(type: string): StoredColumn | undefined;
  symbols(scope: SymbolScope): Symbols;
}

/** In no order. */
export function eachEntry(block: Block, type: string, wanted: WantedEntries, visit: EntryVisitor): void {
  const stored = block.storedColumn?.(type);
  if (stored) stored(wanted, visit);
  else {
    const { offsets, stacks, changes } = block.column(type);
    for (let point = 0; point + 1 < offsets.length; point++) {
      if (wanted.points?.[point] === 0) continue;
      for (let entry = offsets[point], end = offsets[point + 1]; entry < end; entry++) {
        if (wanted.stacks?.[stacks[entry]] !== 0) visit(stacks[entry], point, changes[entry]);
      }
    }
  }
}

export const scopeOf = (type: SampleType): SymbolScope => (type.kind === 'gauge' ? 'live' : 'all');

export const typeIn = (stream: Stream, name: string): SampleType | undefined =>
  stream.types.find((type) => type.name === name);

/** The block's sample types, each once. */
export function typesOf(block: Pick<Block, 'streams'>): SampleType[] {
  return [...new Map(block.streams.flatMap(({ types }) => types.map((type) => [type.name, type]))).values()];
}

/** From the first point to the last, of a block that has any. */
export const spanOf = ({ points: { timesMs } }: Block): TimeRange => ({
  fromMs: timesMs.reduce((a, b) => Math.min(a, b)),
  toMs: timesMs.reduce((a, b) => Math.max(a, b)),
});
