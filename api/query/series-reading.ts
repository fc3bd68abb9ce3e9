// A fold can stand in for its profiles only where it lies within one step of a series.
import { Refusal } from '../../core/common/errors.ts';
import { sumOf } from '../../core/common/statistics.ts';
import { DAY_MS, HOUR_MS } from '../../core/common/time.ts';
import { QUERY_LIMITS } from '../../core/query/limits.ts';
import { type NamedSeries, rawSeries, type SeriesOptions, steppedSeries } from '../../core/query/series.ts';
import { lengthMsOf, SLICE_MS } from '../../core/query/windows.ts';
import type { FoldEntry } from '../../storage/manifest.ts';
import { coverIn, entriesOver } from '../../storage/outlines.ts';
import { profileCount, type Scan } from './scan.ts';
import { type Selector, selectTotals, vacantFolds } from './selected.ts';

const UNFOLDED = 1;
/** Finest first. */
const GRAINS_MS = [UNFOLDED, SLICE_MS, DAY_MS];
/** With no step given, the finest grain is taken that reads no more than this. One instance takes little of what is read. */
const QUICK = {
  profiles: QUERY_LIMITS.selectedProfiles,
  profilesForInstance: 3 * QUERY_LIMITS.selectedProfiles,
  foldPoints: 200_000,
};

/** With no stepping, each profile is a point. */
export async function readSeries(
  scan: Scan,
  selector: Selector,
  stepping?: SeriesOptions,
): Promise<{ stepMs?: number; series: NamedSeries[] }> {
  const vacant = await vacantFolds(scan, selector);
  const read = async (grainMs: number) => (await selectTotals(scan, selector, allowedAt(grainMs, vacant))).timelines;
  if (!stepping) return { series: rawSeries(await read(UNFOLDED)) };

  const grainsMs = grainsToTry(scan, selector, stepping, vacant);
  for (let tried = 0; ; tried++) {
    const grainMs = grainsMs[tried];
    const timelines = await read(grainMs).catch((error) => {
      if (!(error instanceof Refusal) || tried === grainsMs.length - 1) throw error;
    });
    if (!timelines) continue;
    if (stepping.stepMs !== undefined && !fits(grainMs, stepping.stepMs, stepping.originMs)) {
      scan.warnings.add(
        `The selection has too many profiles for these steps, so steps are multiples of ${grainMs / HOUR_MS} hours, from midnight UTC. For others, shorten the range.`,
      );
    }
    return steppedSeries(timelines, selector.type, { ...stepping, grainMs });
  }
}

const allowedAt =
  (grainMs: number, vacant: Set<string>) =>
  (fold: FoldEntry): boolean =>
    lengthMsOf(fold) <= grainMs || vacant.has(fold.name);

const fits = (grainMs: number, stepMs: number, originMs?: number): boolean =>
  grainMs === UNFOLDED || (stepMs % grainMs === 0 && originMs !== undefined && originMs % grainMs === 0);

/** The best, and then those to fall back on if it has too many profiles. */
function grainsToTry(
  scan: Scan,
  selector: Selector,
  { stepMs, originMs, perSecond }: SeriesOptions,
  vacant: Set<string>,
): number[] {
  const type = selector.type.name;
  const mostProfiles = selector.instance === undefined ? QUICK.profiles : QUICK.profilesForInstance;
  const choices = GRAINS_MS.flatMap((grainMs) => {
    const { folds, rest } = coverIn(scan, selector, type, allowedAt(grainMs, vacant));
    const used = folds.filter(({ name }) => !vacant.has(name));
    if (grainMs !== UNFOLDED && !used.some((fold) => lengthMsOf(fold) === grainMs)) return [];
    const profiles = profileCount(entriesOver(scan.manifest, rest, type));
    return { grainMs, isQuick: profiles <= mostProfiles && sumOf(used, ({ points }) => points) <= QUICK.foldPoints };
  });
  const fitting = choices.filter(({ grainMs }) => stepMs === undefined || fits(grainMs, stepMs, originMs));
  // Only with given steps and no rate to estimate does a fold give just what its profiles do.
  const isExact = stepMs !== undefined && !(perSecond && selector.type.kind !== 'gauge');
  const best = fitting.find(({ isQuick }) => isQuick && !isExact) ?? fitting[fitting.length - 1];
  return choices.slice(choices.indexOf(best)).map(({ grainMs }) => grainMs);
}
