import pMap from 'p-map';
import type { Block } from '../core/block/block.ts';
import type { Depth } from '../core/block/codec.ts';
import { obtain } from '../core/common/collections.ts';
import { DamagedObject, isUnreadable } from '../core/common/errors.ts';
import { MIB } from '../core/common/limits.ts';
import { sumOf } from '../core/common/statistics.ts';
import { asRows } from '../core/fold/rows.ts';
import { blockFolder, type LoadedBlocks } from './blocks.ts';
import type { TypeFold } from './folds.ts';
import { type BlockEntry, batchesOf, type FoldEntry, type Manifest } from './manifest.ts';
import { PARALLEL_READS } from './objects/object-store.ts';
import type { Storage } from './storage.ts';

/** Blocks are visited this much at a time, by their size before compression. */
const BATCH_RAW_BYTES = 4 * MIB;
/** So many are fetched and unpacked while one is visited. */
const BATCHES_AHEAD = 2;
export const HEAVY_RAW_BYTES = 24 * MIB;

/** Roughly: the manifest has the size before compression only for a whole block. */
export const rawBytesOf = (entries: readonly BlockEntry[], depth: Depth): number =>
  sumOf(entries, ({ rawBytes, prefixBytes }) => (rawBytes * prefixBytes[depth]) / prefixBytes.all);

/** Only a fold's rows, which have no labels, take little more memory than their size says. */
const mayReadAhead = (batch: BlockEntry[]): boolean =>
  batch.every(({ ofFold }) => ofFold) && rawBytesOf(batch, 'all') <= 2 * BATCH_RAW_BYTES;

interface Visiting {
  isDone?: () => boolean;
  /** The sample type whose column each visit reads. */
  column?: string;
}

/** One reading of one version of a workload. It remembers which blocks and folds are damaged, and passes over them. */
export class Scan {
  readonly damaged: LoadedBlocks['damaged'] = [];
  /** By name. They need no warning, since the blocks stand in for them. */
  readonly unreadableFolds = new Set<string>();
  /** What else the answer's reader should know. */
  readonly warnings = new Set<string>();

  constructor(
    private readonly storage: Storage,
    readonly manifest: Manifest,
  ) {}

  /** Work during which this rises has counted on something that it could not read. */
  get faultCount(): number {
    return this.damaged.length + this.unreadableFolds.size;
  }

  async each(
    entries: BlockEntry[],
    depth: Depth,
    visit: (block: Block, entry: BlockEntry) => void,
    { isDone, column }: Visiting = {},
  ): Promise<void> {
    const batches = batchesOf(this.sound(entries), depth, BATCH_RAW_BYTES);
    const isLong = rawBytesOf(entries, depth) > HEAVY_RAW_BYTES;
    for await (const [batch, { blocks, damaged }] of this.readInTurn(batches, depth, column)) {
      const read = batch.filter((entry) => !damaged.some(({ name }) => name === entry.name));
      for (const fault of damaged) this.note(batch.find(({ name }) => name === fault.name) as BlockEntry, fault);
      for (const [index, entry] of read.entries()) {
        if (isDone?.()) return;
        try {
          visit(entry.ofFold ? asRows(blocks[index]) : blocks[index], entry);
        } catch (error) {
          // A section is decoded, and so can be found wanting, only when it is used.
          if (!(error instanceof DamagedObject)) throw error;
          const { name } = entry;
          this.note(entry, { key: blockFolder(this.manifest) + name, name, cause: error.message, isMissing: false });
        }
      }
      // Those of a long scan would only push other workloads' blocks out of the cache.
      if (isLong) this.storage.blocks.release(batch);
      if (batches.length > 1) await this.storage.platform.pause();
    }
  }

  /** Visits, in no order, the given sample type of each fold, or else all its types. */
  async eachFold(
    folds: FoldEntry[],
    type: string | undefined,
    visit: (fold: TypeFold, name: string) => void,
  ): Promise<void> {
    const wanted = folds.flatMap((fold) =>
      fold.types.flatMap((name, place) => (name !== null && (type ?? name) === name ? { ...fold, place } : [])),
    );
    const readOne = async (ref: (typeof wanted)[number]): Promise<void> => {
      const fold = await this.storage.folds.read(this.manifest, ref).catch((error) => {
        if (!isUnreadable(error)) throw error;
      });
      if (fold) visit(fold, ref.name);
      else this.unreadableFolds.add(ref.name);
    };
    await pMap(wanted, readOne, { concurrency: PARALLEL_READS });
  }

  private async *readInTurn(
    batches: BlockEntry[][],
    depth: Depth,
    column?: string,
  ): AsyncGenerator<[BlockEntry[], LoadedBlocks]> {
    const begun = new Map<BlockEntry[], Promise<LoadedBlocks>>();
    const begin = (batch: BlockEntry[]): Promise<LoadedBlocks> =>
      obtain(begun, batch, async () => {
        const loaded = await this.storage.blocks.read(this.manifest, batch, depth);
        if (column !== undefined) await Promise.all(loaded.blocks.map((block) => block.prepareColumn(column)));
        return loaded;
      });
    for (const [place, batch] of batches.entries()) {
      const reading = begin(batch);
      begun.delete(batch);
      for (const next of batches.slice(place + 1, place + 1 + BATCHES_AHEAD)) {
        // A failure is thrown in its turn, if that comes.
        if (mayReadAhead(next)) begin(next).catch(() => {});
      }
      yield [batch, await reading];
    }
  }

  private note({ ofFold }: BlockEntry, fault: LoadedBlocks['damaged'][number]): void {
    if (ofFold) this.unreadableFolds.add(ofFold);
    else this.damaged.push(fault);
  }

  private sound(entries: BlockEntry[]): BlockEntry[] {
    return entries.filter((entry) => !this.damaged.some(({ name }) => name === entry.name));
  }
}
