// Finds the processes of each side of a comparison.

import { typeIn } from '../../core/block/block.ts';
import { Refusal } from '../../core/common/errors.ts';
import { ALL_TIME, type TimeRange } from '../../core/common/time.ts';
import { ofLikeAge } from '../../core/compare/like-age.ts';
import { byLifetime, comparedProcessesOf, type Process } from '../../core/compare/readings.ts';
import { PROFILE_LABEL } from '../../core/profile/source.ts';
import type { Scan } from '../query/scan.ts';
import { type Selected, type Selector, selectTotals, vacantFolds } from '../query/selected.ts';
import { latestOf, sinceStartOf } from './extent.ts';

/** These say where to look, and not which release or instance. */
const PLACE_LABELS = ['cluster', 'namespace', PROFILE_LABEL];
const RESTART_COUNTER = 'alloc_space';

export interface ComparisonQuery {
  selector: Selector;
  /** Only what was said of the base. */
  base: Pick<Selector, 'instance' | 'labels'> & { range?: TimeRange };
  likeAge: boolean;
  isGated: boolean;
}

export interface Side extends Selected {
  selector: Selector;
  processes: Process[];
}

/** What the base may mean, the closest to the selection first. Another version seldom ran on its pods, or at its time. */
function basesOf({ selector, base, likeAge }: ComparisonQuery): Selector[] {
  const isOther = base.instance !== undefined || Object.keys(base.labels ?? {}).length > 0;
  const instance = isOther ? base.instance : selector.instance;
  const all = Object.entries(selector.labels ?? {});
  const places = all.filter(([name]) => PLACE_LABELS.includes(name));
  const own = { fromMs: selector.fromMs, toMs: selector.toMs };
  const ranges = base.range ? [base.range] : likeAge ? [ALL_TIME] : [own, ALL_TIME];
  const bases = ranges.flatMap((range) =>
    (isOther ? [all, places] : [all]).map((kept) => ({
      ...selector,
      ...range,
      instance,
      labels: { ...Object.fromEntries(kept), ...base.labels },
    })),
  );
  return [...new Map(bases.map((one) => [JSON.stringify(one), one])).values()];
}

/** Single profiles, unless they are too many and folds give the same averages. */
async function selectedOf(scan: Scan, selector: Selector, mayFold: boolean): Promise<Selected> {
  const vacant = await vacantFolds(scan, selector);
  return selectTotals(scan, selector, ({ name }) => vacant.has(name)).catch(async (error) => {
    if (!(error instanceof Refusal && mayFold)) throw error;
    const selected = await selectTotals(scan, selector, () => true);
    const streams = [...(selected.folded?.values() ?? [])].flatMap((outline) => outline.streams);
    // A fold keeps no durations of the deltas that it leaves out, and their rate needs those.
    if (streams.some((stream) => typeIn(stream, selector.type.name)?.kind === 'delta')) throw error;
    scan.warnings.add('A side has too many profiles to read one by one, so "noise" is a rough estimate.');
    return selected;
  });
}

/** Reads the first of the selectors that has any profile. */
async function sideOf(scan: Scan, selectors: Selector[], { likeAge, isGated }: ComparisonQuery): Promise<Side> {
  for (const asked of selectors) {
    const selector = await (likeAge ? sinceStartOf : latestOf)(scan, asked);
    if (!selector) continue;
    const { type } = selector;
    // Ages and a gate's drift are taken from single profiles, which a fold does not keep.
    const selected = await selectedOf(scan, selector, !likeAge && !isGated);
    const timelines = likeAge ? byLifetime(selected.timelines, await countersOf(scan, selector)) : selected.timelines;
    const processes = comparedProcessesOf(timelines, type)
      .map((process) => ({ ...process, readings: process.readings.filter(({ timeMs }) => timeMs >= asked.fromMs) }))
      .filter(({ readings }) => readings.length > 0);
    return { ...selected, selector, processes };
  }
  return { selector: selectors[0], timelines: [], outlines: new Map(), processes: [] };
}

async function countersOf(scan: Scan, selector: Selector) {
  const type = scan.manifest.sampleTypes.find(({ name }) => name === RESTART_COUNTER);
  if (!type || type.name === selector.type.name) return [];
  return (await selectedOf(scan, { ...selector, type, focus: undefined }, false)).timelines;
}

/** The selection and the base. With `likeAge`, both keep only the profiles of processes of like age. */
export async function readSides(scan: Scan, query: ComparisonQuery): Promise<{ sides: Side[]; ages?: TimeRange }> {
  const { selector, likeAge } = query;
  const sides = [await sideOf(scan, [selector], query), await sideOf(scan, basesOf(query), query)];
  if (!likeAge || sides.some(({ processes }) => processes.length === 0)) return { sides };
  const { kept, ages } = ofLikeAge(sides.map(({ processes }) => processes));
  return { ages, sides: sides.map((side, at) => ({ ...side, processes: kept[at] })) };
}
