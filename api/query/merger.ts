import { LRUCache } from 'lru-cache';
import { scopeOf } from '../../core/block/block.ts';
import type { Depth } from '../../core/block/codec.ts';
import { OTHER } from '../../core/coarse/coarse-stacks.ts';
import { MIB } from '../../core/common/limits.ts';
import { rowWeightsOf, SUM_WEIGHTS } from '../../core/fold/rows.ts';
import type { FrameDetail, SymbolBuilder, Symbols } from '../../core/profile/symbols.ts';
import { workloadPath } from '../../core/profile/workload.ts';
import { BlockSums } from '../../core/query/block-sums.ts';
import { CoarseSums, type WeightedBlock } from '../../core/query/coarse-sums.ts';
import { stacksThrough } from '../../core/query/focus.ts';
import { QUERY_LIMITS } from '../../core/query/limits.ts';
import { MergedProfile } from '../../core/query/merged-profile.ts';
import type { Outline } from '../../core/query/outline.ts';
import { pprofCostBytes } from '../../core/query/samples.ts';
import { type Meaning, partsPerUnit, type Weighting, weightsOfTimelines } from '../../core/query/weights.ts';
import type { Timeline } from '../../core/timeline/timelines.ts';
import type { TypeFold } from '../../storage/folds.ts';
import type { BlockEntry } from '../../storage/manifest.ts';
import { firstRowsOf } from '../../storage/outlines.ts';
import { checkCost, type Scan, storedBytes } from './scan.ts';
import { type Selected, type Selector, selectFolded } from './selected.ts';

/** Up to this much stays in the cache between the two passes of a merge, so the first fetches for both. */
const PREFETCH_BYTES = 8 * MIB;

const CACHE_BYTES = 32 * MIB;

/** A coarse answer keeps the calls that hold this share of some block or, if those are too many, a larger one. */
const FINEST_SHARE = 1 / 4096;
const COARSER_BY = 4;
const COARSE_SYMBOL_BYTES = 8 * MIB;

interface Merged {
  /** For each stack, in `partsPerUnit` of the type's unit. */
  values: Float64Array;
  meaning: Meaning;
  timelines: Timeline[];
}

interface Merges {
  symbols: Symbols;
  merges: Merged[];
}

/** Selected profiles, and how much each of them counts. */
export interface WeightedSelection extends Selected, Weighting {
  selector: Selector;
}

/** How much each profile counts, which depends on all that are selected and so is found before any stack is read. */
interface Plan extends Omit<Merged, 'values'> {
  selector: Selector;
  divisor: number;
  /** The blocks that count, each with a function that gives the weights of its points. */
  blocks: Map<BlockEntry, () => Float64Array>;
}

/** Merges selections of one sample type, and keeps each block's part of the work for the next query. */
export class Merger {
  private readonly cache = new LRUCache<string, BlockSums>({ maxSize: CACHE_BYTES });

  merge(scan: Scan, selectors: Selector[], detail: FrameDetail): Promise<Merges> {
    return this.mergeWeighed(scan, detail, async () => {
      const all: WeightedSelection[] = [];
      for (const selector of selectors) all.push(await weightedSelectionOf(scan, selector));
      return all;
    });
  }

  /** For a caller with weights of its own. `weighAll` is called again if a block turns out to be damaged. */
  async mergeWeighed(scan: Scan, detail: FrameDetail, weighAll: () => Promise<WeightedSelection[]>): Promise<Merges> {
    for (;;) {
      const plans = (await weighAll()).map(planOf);
      const faultsBefore = scan.faultCount;
      const merges = (await this.exactly(scan, plans, detail)) ?? (await coarsely(scan, plans, detail));
      // Otherwise the weights counted on a block or a fold that turned out to be damaged.
      if (scan.faultCount === faultsBefore) return merges;
    }
  }

  /** Undefined when the stacks are too many. */
  private async exactly(scan: Scan, plans: Plan[], detail: FrameDetail): Promise<Merges | undefined> {
    const { type } = plans[0].selector;
    const key = `${workloadPath(scan.manifest)}/${detail}/${type.name}`;
    const cached = this.cache.get(key);
    const sums = cached ?? new BlockSums(type, detail, CACHE_BYTES / 4);
    const { symbols } = sums;
    const isFull = (): boolean => symbols.sizeBytes > QUERY_LIMITS.symbolBytes;
    const merges: Merged[] = [];
    for (const plan of plans) {
      const merged = new MergedProfile();
      const unknown: Plan['blocks'] = new Map();
      for (const [entry, weightsOf] of plan.blocks) {
        const sum = sums.recall(entry.name, weightsOf());
        if (sum) merged.add(sum, symbols.nodeCount);
        else unknown.set(entry, weightsOf);
      }
      try {
        await eachTerm(scan, { ...plan, blocks: unknown }, isFull, ({ block, weights }, { name }) =>
          merged.add(sums.take(name, block, weights), symbols.nodeCount),
        );
      } finally {
        // Setting the same value again would not change its size.
        this.cache.delete(key);
        if (!isFull()) this.cache.set(key, sums, { size: sums.sizeBytes });
      }
      // The stacks of earlier queries must not count against this one.
      if (isFull()) return cached && this.exactly(scan, plans, detail);
      const { focus } = plan.selector;
      merges.push(mergedOf(plan, merged, focus === undefined ? undefined : stacksThrough(symbols, focus)));
    }
    return writable(symbols, merges, detail);
  }
}

async function coarsely(scan: Scan, plans: Plan[], detail: FrameDetail): Promise<Merges> {
  for (let share = FINEST_SHARE; ; share *= COARSER_BY) {
    const sums = new CoarseSums(plans[0].selector.type, detail);
    const { symbols } = sums;
    const isFull = (): boolean => symbols.sizeBytes > COARSE_SYMBOL_BYTES;
    for (const plan of plans) await eachTerm(scan, plan, isFull, (term) => sums.admit(term, share));
    if (isFull()) continue;
    const merges: Merged[] = [];
    for (const plan of plans) {
      const merged = new MergedProfile();
      await eachTerm(
        scan,
        plan,
        () => false,
        (term) => merged.add(sums.take(term), symbols.nodeCount),
      );
      merges.push(mergedOf(plan, merged));
    }
    const result = writable(symbols, merges, detail);
    if (!result) continue;
    scan.warnings.add(
      `The selection of ${scan.manifest.workload} has too many distinct calls to show, so those under ` +
        `${(100 * share).toPrecision(1)}% are merged as ${OTHER}. For all of them, shorten the range or name an instance.`,
    );
    return result;
  }
}

/** Only a pprof has lines, and it takes far more memory to write than a table or a flame graph. */
function writable(symbols: SymbolBuilder, merges: Merged[], detail: FrameDetail): Merges | undefined {
  const isTooCostly = detail === 'lines' && pprofCostBytes(symbols, merges[0].values) > QUERY_LIMITS.pprofBytes;
  return isTooCostly ? undefined : { symbols, merges };
}

async function weightedSelectionOf(scan: Scan, selector: Selector): Promise<WeightedSelection> {
  const depth = scopeOf(selector.type);
  const depthOf = (entries: BlockEntry[]): Depth => {
    checkCost(entries, depth);
    return storedBytes(entries, depth) <= PREFETCH_BYTES ? depth : 'points';
  };
  const selected = await selectFolded(scan, { selection: selector, allows: () => true, depthOf });
  return { selector, ...selected, ...weightsOfTimelines(selected.timelines, selector.type) };
}

function planOf({
  selector,
  timelines,
  outlines,
  folded = new Map(),
  meaning,
  weights,
  divisor,
}: WeightedSelection): Plan {
  const blocks: Plan['blocks'] = new Map();
  for (const [entry, outline] of outlines) {
    const ofOutline = weights.get(outline);
    if (ofOutline?.some((weight) => weight !== 0)) blocks.set(entry, () => outline.scatter(ofOutline));
  }
  for (const [fold, outline] of folded) {
    for (const [entry, ofRows] of foldTerms(fold, outline, weights.get(outline))) blocks.set(entry, () => ofRows);
  }
  return { selector, timelines, meaning, divisor, blocks };
}

/** Of a whole fold, its sum is read, and only those rows whose weights are not the usual ones. */
function foldTerms(fold: TypeFold, outline: Outline, ofOutline?: Float64Array): [BlockEntry, Float64Array][] {
  const { skeleton, usualWeights, rowBlocks, sum } = fold;
  const weights = outline.scatter(ofOutline ?? new Float64Array(outline.pointCount));
  const isWhole = outline.pointCount === usualWeights.length;
  const rowWeights = isWhole
    ? rowWeightsOf(
        skeleton,
        weights.map((weight, point) => weight - usualWeights[point]),
      )
    : rowWeightsOf(skeleton, weights, outline.scatter(new Float64Array(outline.pointCount).fill(1)));
  const terms = [...firstRowsOf(rowBlocks)]
    .map(([entry, first]): [BlockEntry, Float64Array] => [entry, rowWeights.subarray(first, first + entry.points)])
    .filter(([, ofRows]) => ofRows.some((weight) => weight !== 0));
  return isWhole ? [[sum, SUM_WEIGHTS], ...terms] : terms;
}

function eachTerm(
  scan: Scan,
  { selector: { type, focus }, blocks }: Plan,
  isDone: () => boolean,
  visit: (term: WeightedBlock, entry: BlockEntry) => void,
): Promise<void> {
  return scan.each(
    [...blocks.keys()],
    scopeOf(type),
    (block, entry) => visit({ block, weights: (blocks.get(entry) as () => Float64Array)(), focus }, entry),
    { isDone, column: type.name },
  );
}

function mergedOf({ selector, divisor, meaning, timelines }: Plan, merged: MergedProfile, isKept?: Uint8Array): Merged {
  return { values: merged.values(partsPerUnit(selector.type), divisor, isKept), meaning, timelines };
}
