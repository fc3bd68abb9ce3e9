import type { Block } from '../../core/block/block.ts';
import type { Depth } from '../../core/block/codec.ts';
import { DamagedObject, Refusal } from '../../core/errors.ts';
import { MIB } from '../../core/limits.ts';
import { QUERY_LIMITS } from '../../core/query/limits.ts';
import { sumOf } from '../../core/statistics.ts';
import { overlaps, type TimeRange } from '../../core/time.ts';
import { blockFolder, type LoadedBlocks } from '../../storage/blocks.ts';
import { type BlockEntry, batchesOf, type Manifest } from '../../storage/manifest.ts';
import { readConsistently } from '../../storage/snapshot.ts';
import type { Storage } from '../../storage/storage.ts';

/** Blocks are held this much at a time, by their size before compression. */
const BATCH_RAW_BYTES = 4 * MIB;
const HEAVY_RAW_BYTES = 24 * MIB;

export const entriesIn = ({ blocks }: Manifest, range: TimeRange, type?: string): BlockEntry[] =>
  blocks.filter((entry) => overlaps(entry, range) && (type === undefined || entry.types.includes(type)));

export const storedBytes = (entries: readonly BlockEntry[], depth: Depth): number =>
  sumOf(entries, ({ prefixBytes }) => prefixBytes[depth]);

export const profileCount = (entries: readonly BlockEntry[]): number => sumOf(entries, ({ points }) => points);

/** Roughly: the manifest has the size before compression only for a whole block. */
const rawBytesOf = (entries: readonly BlockEntry[], depth: Depth): number =>
  sumOf(entries, ({ rawBytes, prefixBytes }) => (rawBytes * prefixBytes[depth]) / prefixBytes.all);

/** Whether work on these blocks takes so much memory that it must wait for its turn. */
export const isHeavy = (entries: readonly BlockEntry[], mostProfiles: number): boolean =>
  profileCount(entries) > mostProfiles || rawBytesOf(entries, 'all') > HEAVY_RAW_BYTES;

/** Refuses from the manifest alone, before anything is read. */
export function checkCost(entries: readonly BlockEntry[], depth: Depth): void {
  const { scannedProfiles, scannedBytes, unpackedBytes } = QUERY_LIMITS;
  const share = Math.max(
    profileCount(entries) / scannedProfiles,
    storedBytes(entries, depth) / scannedBytes,
    rawBytesOf(entries, depth) / unpackedBytes,
  );
  if (share <= 1) return;
  const limit = `${scannedProfiles} profiles or ${scannedBytes / MIB} MiB of blocks (${unpackedBytes / MIB} MiB unpacked)`;
  const remedy = `Split the range into ${Math.ceil(share)} or more parts.`;
  throw new Refusal('invalid', `The range holds more than one query may read, which is ${limit}. ${remedy}`);
}

/** One query's reading of one version of a workload. It remembers which blocks are damaged, and passes over them. */
export class Scan {
  readonly damaged: LoadedBlocks['damaged'] = [];
  /** What else the answer's reader should know. */
  readonly warnings = new Set<string>();

  constructor(
    private readonly storage: Storage,
    readonly manifest: Manifest,
  ) {}

  async each(
    entries: BlockEntry[],
    depth: Depth,
    visit: (block: Block, entry: BlockEntry) => void,
    isDone?: () => boolean,
  ): Promise<void> {
    const batches = batchesOf(this.sound(entries), depth, BATCH_RAW_BYTES);
    const isLong = rawBytesOf(entries, depth) > HEAVY_RAW_BYTES;
    for (const batch of batches) {
      const { blocks, damaged } = await this.storage.blocks.read(this.manifest, batch, depth);
      this.damaged.push(...damaged);
      for (const [index, entry] of this.sound(batch).entries()) {
        if (isDone?.()) return;
        try {
          visit(blocks[index], entry);
        } catch (error) {
          // A section is decoded, and so can be found wanting, only when it is used.
          if (!(error instanceof DamagedObject)) throw error;
          const { name } = entry;
          this.damaged.push({ key: blockFolder(this.manifest) + name, name, cause: error.message, isMissing: false });
        }
      }
      // Those of a long scan would only push other workloads' blocks out of the cache.
      if (isLong) this.storage.blocks.release(batch);
      if (batches.length > 1) await this.storage.runtime.pause();
    }
  }

  private sound(entries: BlockEntry[]): BlockEntry[] {
    return entries.filter((entry) => !this.damaged.some(({ name }) => name === entry.name));
  }
}

export interface Scanned<Result> {
  result: Result;
  /** One sentence for each block that had to be left out, and the query's own. */
  warnings: string[];
  /** No block was left out. */
  isWhole: boolean;
}

/** Runs a query, and again on a newer manifest if compaction took a block from under it. */
export async function scanning<Result>(
  storage: Storage,
  manifest: Manifest,
  query: (scan: Scan) => Promise<Result>,
): Promise<Scanned<Result>> {
  const { result, damaged, own } = await readConsistently(storage, manifest, async (current) => {
    const scan = new Scan(storage, current);
    return { result: await query(scan), damaged: scan.damaged, own: scan.warnings };
  });
  const warnings = damaged.map(
    ({ key, cause }) => `The block ${key} is left out because ${cause}. Run tidemark verify.`,
  );
  return { result, warnings: [...warnings.sort(), ...own], isWhole: damaged.length === 0 };
}
