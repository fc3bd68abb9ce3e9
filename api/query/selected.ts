import { scopeOf } from '../../core/block/block.ts';
import type { Depth } from '../../core/block/codec.ts';
import type { SampleType } from '../../core/profile/sample-types.ts';
import { timelinesOf } from '../../core/query/outline.ts';
import type { Selection, Timeline } from '../../core/timeline/timelines.ts';
import type { BlockEntry } from '../../storage/manifest.ts';
import { allOutlines, type OutlineQuery, type Outlines, readOutlines } from '../../storage/outlines.ts';
import { checkCost, type Scan } from './scan.ts';

export interface Selector extends Selection {
  type: SampleType;
  /** Only stacks through this function count. */
  focus?: string;
}

export interface Selected extends Pick<Outlines, 'outlines'>, Partial<Pick<Outlines, 'folded'>> {
  timelines: Timeline[];
}

/** Where a fold is allowed to stand in, the timelines have only the profiles that it keeps. */
export async function selectFolded(scan: Scan, reading: OutlineQuery): Promise<Selected> {
  const { selection } = reading;
  const read = await readOutlines(scan, reading);
  return { ...read, timelines: timelinesOf(allOutlines(read), selection, selection.type.name) };
}

/** The totals of the selected profiles, which need no stacks unless they are narrowed to a function. */
export function selectTotals(scan: Scan, selection: Selector, allows: OutlineQuery['allows']): Promise<Selected> {
  const { type, focus } = selection;
  const depth = focus === undefined ? 'points' : scopeOf(type);
  const depthOf = (entries: BlockEntry[]): Depth => {
    checkCost(entries, depth);
    return depth;
  };
  return selectFolded(scan, { selection, allows, depthOf, focus });
}
