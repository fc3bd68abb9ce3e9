import { scopeOf } from '../../core/block/block.ts';
import { obtain } from '../../core/common/collections.ts';
import { MIB } from '../../core/common/limits.ts';
import { sumOf } from '../../core/common/statistics.ts';
import { ALL_TIME, type TimeRange } from '../../core/common/time.ts';
import { recipesOf } from '../../core/fold/recipes.ts';
import { type Addends, ROWS_PER_POINT, RowSums, rowWeightsOf } from '../../core/fold/rows.ts';
import { type Skeleton, type Span, skeletonOf } from '../../core/fold/skeleton.ts';
import { thinOutlines } from '../../core/fold/thin.ts';
import type { SampleType } from '../../core/profile/sample-types.ts';
import { Outline, timelinesOf } from '../../core/query/outline.ts';
import { weightsOfTimelines } from '../../core/query/weights.ts';
import { contains, lengthMsOf, SLICE_MS } from '../../core/query/windows.ts';
import { rowsEntry, type StoredRows, type TypeFoldRef } from '../../storage/folds.ts';
import type { BlockEntry } from '../../storage/manifest.ts';
import { allOutlines, firstRowsOf, type Outlines, readOutlines } from '../../storage/outlines.ts';
import type { Scan } from '../../storage/scan.ts';
import type { Storage } from '../../storage/storage.ts';

/** A query of one instance reads one block of rows a day, and folding holds one at a time. */
const ROW_BLOCK_ENTRIES = 400_000;
const FIRST_STREAMS = 512;
const MOST_ENTRIES = 5 * ROW_BLOCK_ENTRIES;
const MOST_SYMBOL_BYTES = 24 * MIB;

/** Writes one sample type of a fold. Returns nothing where that would gain little or take too much memory. */
export async function foldType(
  storage: Storage,
  scan: Scan,
  fold: TypeFoldRef,
  type: SampleType,
): Promise<{ objects: number; points: number } | undefined> {
  const inputs = await readWindow(scan, fold, type, fold);
  const { skeleton, spans } = skeletonOf(thinOutlines(allOutlines(inputs), type), type);
  const points = spans.length;
  if (sumOf([...skeleton.bridges.skipped], Number) < Math.max(1, points)) return undefined;

  const rowBlocks: StoredRows[] = [];
  const { streams } = skeleton;
  for (let first = 0, count = FIRST_STREAMS; first < streams.length; ) {
    const end = Math.min(streams.length, first + count);
    const rowCount = (streams[end - 1].end - streams[first].start) * ROWS_PER_POINT;
    const rows = await sumRows(scan, type, rowCount, addendsOf(inputs, skeleton, spans, first, end));
    if (!rows && end - first === 1) return undefined;
    count = Math.ceil((end - first) * (rows ? Math.min(4, ROW_BLOCK_ENTRIES / (rows.entryCount + 1)) : 1 / 8));
    if (!rows) continue;
    rowBlocks.push(await storage.folds.writeRows(scan.manifest, fold, rowBlocks.length, rows.toBlock()));
    first = end;
  }

  const usualWeights = await usualWeightsOf(scan, fold, type, skeleton);
  const rowWeights = rowWeightsOf(skeleton, usualWeights, new Float64Array(points).fill(1));
  const entries = rowBlocks.map((stored, part) => rowsEntry(fold, part, stored));
  const weighted = [...firstRowsOf(entries)].map(([entry, first]): [BlockEntry, Addends] => [
    entry,
    [...rowWeights.subarray(first, first + entry.points)].flatMap((weight, row) => (weight ? [0, row, weight] : [])),
  ]);
  const total = await sumRows(scan, type, 2, new Map(weighted));
  storage.blocks.forget(entries);
  if (!total) return undefined;
  const sum = await storage.folds.writeRows(scan.manifest, fold, 'sum', total.toBlock());
  await storage.folds.writeSkeleton(scan.manifest, fold, { skeleton, usualWeights }, { rowBlocks, sum });
  return { objects: rowBlocks.length + 2, points };
}

/** Takes the folds that are shorter than `fold`, or that lie outside it. */
const readWindow = (scan: Scan, { fromMs, toMs }: TimeRange, type: SampleType, fold: TimeRange): Promise<Outlines> =>
  readOutlines(scan, {
    selection: { fromMs, toMs, type },
    allows: (other) => lengthMsOf(other) < lengthMsOf(fold) || !contains(other, fold),
    depthOf: () => 'points',
    needsWholeLabels: true,
  });

function addendsOf(inputs: Outlines, skeleton: Skeleton, spans: Span[], first: number, end: number) {
  const recipes = recipesOf(skeleton, spans, first, end);
  const byEntry = new Map<BlockEntry, Addends>();
  for (const [entry, outline] of inputs.outlines) {
    const addends = recipes.get(outline);
    if (addends?.length) byEntry.set(entry, addends);
  }
  for (const [{ rowBlocks }, outline] of inputs.folded) {
    const addends = recipes.get(outline) ?? [];
    const lastFirst = [...firstRowsOf(rowBlocks)].reverse();
    for (let at = 0; at < addends.length; at += 3) {
      const [entry, firstRow] = lastFirst.find(([, row]) => row <= addends[at + 1]) as [BlockEntry, number];
      obtain(byEntry, entry, () => []).push(addends[at], addends[at + 1] - firstRow, addends[at + 2]);
    }
  }
  return byEntry;
}

/** Undefined when the rows are too large. */
async function sumRows(scan: Scan, type: SampleType, rowCount: number, addends: Map<BlockEntry, Addends>) {
  const rows = new RowSums(type, rowCount);
  const isFull = (): boolean => rows.entryCount > MOST_ENTRIES || rows.symbols.sizeBytes > MOST_SYMBOL_BYTES;
  await scan.each(
    [...addends.keys()],
    scopeOf(type),
    (block, entry) => rows.add(block, addends.get(entry) as Addends, isFull),
    { isDone: isFull },
  );
  return isFull() ? undefined : rows;
}

/** A guess, which a query checks: where its own weights differ, it reads the rows that make up the difference. */
async function usualWeightsOf(
  scan: Scan,
  fold: TimeRange,
  type: SampleType,
  skeleton: Skeleton,
): Promise<Float64Array> {
  const own = new Outline(skeleton, ALL_TIME, type);
  const outlines = [own];
  for (const fromMs of [fold.fromMs - SLICE_MS, fold.toMs + 1]) {
    outlines.push(...allOutlines(await readWindow(scan, { fromMs, toMs: fromMs + SLICE_MS - 1 }, type, fold)));
  }
  return (
    weightsOfTimelines(timelinesOf(outlines, ALL_TIME, type.name), type).weights.get(own) ??
    new Float64Array(own.pointCount)
  );
}
