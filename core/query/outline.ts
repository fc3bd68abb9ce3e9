import { type Block, type Points, type Stream, scopeOf, typeIn } from '../block/block.ts';
import type { SampleType } from '../sample-types.ts';
import { matchesSource } from '../source.ts';
import { type Selection, selectTimelines, type Timeline } from '../timeline/timelines.ts';
import { stacksThrough } from './focus.ts';

/**
 * The selected streams of a block, without their stacks. A query keeps only this of each block, so that its memory
 * follows the profiles that it selects and not the blocks that it reads.
 */
export class Outline {
  readonly streams: Stream[] = [];
  readonly points: Omit<Points, 'residentBytes'>;
  /** Each profile's total under the focused function, or its whole total when there is none. */
  readonly values: Float64Array;
  private readonly wholeTotals: Float64Array;
  /** For each stream, where it starts in the block. */
  private readonly origins: number[] = [];
  private readonly blockPoints: number;

  constructor(block: Block, selection: Selection, type: SampleType, focus?: string) {
    this.blockPoints = block.points.timesMs.length;
    let end = 0;
    for (const stream of block.streams) {
      if (!typeIn(stream, type.name) || !matchesSource(stream.source, selection)) continue;
      const start = end;
      end += stream.end - stream.start;
      this.streams.push({ ...stream, start, end });
      this.origins.push(stream.start);
    }
    const { points } = block;
    this.points =
      end === this.blockPoints
        ? points
        : {
            ids: this.gather(points.ids),
            timesMs: this.gather(points.timesMs),
            durationsMs: this.gather(points.durationsMs),
          };
    this.wholeTotals = this.gather(block.totals(type.name));
    this.values = focus === undefined || end === 0 ? this.wholeTotals : this.totalsUnder(block, type, focus);
  }

  get pointCount(): number {
    return this.streams.at(-1)?.end ?? 0;
  }

  totals(): Float64Array {
    return this.wholeTotals;
  }

  /** Turns one value for each of the outline's points into one for each of the block's. */
  scatter(values: Float64Array): Float64Array {
    if (this.pointCount === this.blockPoints) return values;
    const scattered = new Float64Array(this.blockPoints);
    for (const [index, { start, end }] of this.streams.entries()) {
      scattered.set(values.subarray(start, end), this.origins[index]);
    }
    return scattered;
  }

  private gather(values: Float64Array): Float64Array {
    if (this.pointCount === this.blockPoints) return values;
    const gathered = new Float64Array(this.pointCount);
    for (const [index, { start, end }] of this.streams.entries()) {
      gathered.set(values.subarray(this.origins[index], this.origins[index] + end - start), start);
    }
    return gathered;
  }

  private totalsUnder(block: Block, type: SampleType, focus: string): Float64Array {
    const totals = new Float64Array(this.pointCount);
    const isKept = stacksThrough(block.symbols(scopeOf(type)), focus);
    const { offsets, stacks, changes } = block.column(type.name);
    for (const [index, stream] of this.streams.entries()) {
      const standsAlone = typeIn(stream, type.name)?.kind === 'delta';
      for (let at = stream.start, point = this.origins[index], total = 0; at < stream.end; at++, point++) {
        if (standsAlone) total = 0;
        for (let entry = offsets[point], end = offsets[point + 1]; entry < end; entry++) {
          if (isKept[stacks[entry]]) total += changes[entry];
        }
        totals[at] = total;
      }
    }
    return totals;
  }
}

/** Timelines read only a block's streams, points and totals, which is what an outline has. */
export const timelinesOf = (outlines: readonly Outline[], selection: Selection, type: string): Timeline[] =>
  selectTimelines(outlines as unknown as Block[], selection, type);

export const outlineAt = ({ runs }: Timeline, index: number): Outline => runs[index].block as unknown as Outline;

export const valueAt = (timeline: Timeline, index: number): number =>
  outlineAt(timeline, index).values[timeline.points[index]];
