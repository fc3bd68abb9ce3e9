import type { TimeRange } from '../../core/common/time.ts';
import type { Outlined } from '../../core/query/outline.ts';
import type { BlockEntry } from '../../storage/manifest.ts';
import { coverIn, entriesOver } from '../../storage/outlines.ts';
import { checkCost, type Scan } from './scan.ts';

/**
 * Visits the points of a range and keeps none: those of folds where they stand in, and those of blocks elsewhere. Each
 * comes with the ranges that it answers for. Returns the blocks that it had to read.
 */
export async function eachOutlined(
  scan: Scan,
  range: TimeRange,
  type: string | undefined,
  visit: (outlined: Outlined, ranges: TimeRange[]) => void,
): Promise<BlockEntry[]> {
  const { folds, rest } = coverIn(scan, range, type);
  const entries = entriesOver(scan.manifest, rest, type);
  checkCost(entries, 'points');
  await scan.eachFold(folds, type, ({ skeleton }) => visit(skeleton, [range]));
  await scan.each(entries, 'points', (block) => visit(block, rest));
  for (const { name, fromMs, toMs } of folds) {
    if (!scan.unreadableFolds.has(name)) continue;
    entries.push(...(await eachOutlined(scan, { fromMs, toMs }, type, visit)));
    checkCost(entries, 'points');
  }
  return entries;
}
