// Finds the processes of each side of a comparison.

import { ALL_TIME, type TimeRange } from '../../core/common/time.ts';
import { ofLikeAge } from '../../core/compare/like-age.ts';
import { byLifetime, comparedProcessesOf, type Process } from '../../core/compare/readings.ts';
import { PROFILE_LABEL } from '../../core/profile/source.ts';
import { QUERY_LIMITS } from '../../core/query/limits.ts';
import { entriesIn, profileCount, type Scan } from '../query/scan.ts';
import { type Selected, type Selector, selectTotals } from '../query/selected.ts';
import { latestOf, sinceStartOf } from './extent.ts';

/** These say where to look, and not which release or instance. */
const PLACE_LABELS = ['cluster', 'namespace', PROFILE_LABEL];
const RESTART_COUNTER = 'alloc_space';

export interface ComparisonQuery {
  selector: Selector;
  /** Only what was said of the base. */
  base: Pick<Selector, 'instance' | 'labels'> & { range?: TimeRange };
  likeAge: boolean;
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

/** Reads the first of the selectors that has any profile. */
async function sideOf(scan: Scan, selectors: Selector[], likeAge: boolean): Promise<Side> {
  for (const asked of selectors) {
    const selector = await (likeAge ? sinceStartOf : latestOf)(scan, asked);
    if (!selector) continue;
    const { type } = selector;
    // Ages are cut at single profiles, which a fold does not keep.
    const isLong =
      !likeAge && profileCount(entriesIn(scan.manifest, selector, type.name)) > QUERY_LIMITS.comparedProfiles;
    const selected = await selectTotals(scan, selector, () => isLong);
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
  return (await selectTotals(scan, { ...selector, type, focus: undefined }, () => false)).timelines;
}

/** The selection and the base. With `likeAge`, both keep only the profiles of processes of like age. */
export async function readSides(scan: Scan, query: ComparisonQuery): Promise<{ sides: Side[]; ages?: TimeRange }> {
  const { selector, likeAge } = query;
  const sides = [await sideOf(scan, [selector], likeAge), await sideOf(scan, basesOf(query), likeAge)];
  if (!likeAge || sides.some(({ processes }) => processes.length === 0)) return { sides };
  const { kept, ages } = ofLikeAge(sides.map(({ processes }) => processes));
  return { ages, sides: sides.map((side, at) => ({ ...side, processes: kept[at] })) };
}
