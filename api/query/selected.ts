import { scopeOf } from '../../core/block/block.ts';
import type { Depth } from '../../core/block/codec.ts';
import type { SampleType } from '../../core/profile/sample-types.ts';
import { matchesSource } from '../../core/profile/source.ts';
import { QUERY_LIMITS } from '../../core/query/limits.ts';
import { timelinesOf } from '../../core/query/outline.ts';
import type { Selection, Timeline } from '../../core/timeline/timelines.ts';
import type { BlockEntry } from '../../storage/manifest.ts';
import { allOutlines, coverIn, type OutlineQuery, type Outlines, readOutlines } from '../../storage/outlines.ts';
import { checkCost, entriesIn, profileCount, type Scan } from './scan.ts';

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

/** The names of the folds in which nothing is selected, as a pod is in few days of a month. They can always stand in. */
export async function vacantFolds(scan: Scan, selector: Selector): Promise<Set<string>> {
  const { instance, labels = {}, type } = selector;
  const vacant = new Set<string>();
  const isNarrowed = instance !== undefined || Object.keys(labels).length > 0;
  const profiles = profileCount(entriesIn(scan.manifest, selector, type.name));
  if (!isNarrowed || profiles <= QUERY_LIMITS.selectedProfiles) return vacant;
  await scan.eachFold(coverIn(scan, selector, type.name).folds, type.name, ({ skeleton }, name) => {
    if (!skeleton.streams.some(({ source }) => matchesSource(source, selector))) vacant.add(name);
  });
  return vacant;
}
