// When a version or an instance ran, which may be long before the workload's latest data.
import { typeIn } from '../../core/block/block.ts';
import { groupBy } from '../../core/common/collections.ts';
import { DAY_MS, dayOf, isInAny, rangeOf, type TimeRange } from '../../core/common/time.ts';
import { matchesSource } from '../../core/profile/source.ts';
import type { Outlined } from '../../core/query/outline.ts';
import type { BlockEntry } from '../../storage/manifest.ts';
import { eachOutlined } from '../query/each-outlined.ts';
import { checkCost, entriesIn, profileCount, type Scan } from '../query/scan.ts';
import type { Selector } from '../query/selected.ts';

/** A side that names no start reads about this much at most, so that any fleet is compared quickly. */
const MOST_PROFILES = 200_000;
/** The search for a side's start ends after reading so many, well short of what a query is refused for. */
const SEARCHED_PROFILES = 10_000_000;
const LATEST_MS = 7 * DAY_MS;
/** A version that was away for longer is taken to have started anew. */
const PAUSE_MS = 2 * DAY_MS;

interface Extent extends TimeRange {
  profiles: number;
}

/** Goes back from the selection's last profile, a day at a time. Undefined when it has none. */
async function extentOf(
  scan: Scan,
  selector: Selector,
  isEnough: (extent: Extent, nextMs: number) => boolean,
): Promise<Extent | undefined> {
  const extent = { ...rangeOf([]), profiles: 0 };
  const type = selector.type.name;
  const days = groupBy(entriesIn(scan.manifest, selector, type), ({ fromMs }) => dayOf(fromMs));
  const read: BlockEntry[] = [];
  for (const [day, entries] of [...days].sort(([a], [b]) => b - a)) {
    if (extent.profiles > 0 && (profileCount(read) > SEARCHED_PROFILES || isEnough(extent, rangeOf(entries).toMs)))
      break;
    checkCost(read, 'points');
    const fromMs = Math.max(selector.fromMs, day * DAY_MS);
    const toMs = Math.min(selector.toMs, (day + 1) * DAY_MS - 1);
    read.push(...(await eachOutlined(scan, { fromMs, toMs }, type, widen)));
  }
  return extent.profiles > 0 ? extent : undefined;

  function widen({ streams, points: { timesMs }, bridges }: Outlined, ranges: TimeRange[]): void {
    for (const stream of streams) {
      if (!typeIn(stream, type) || !matchesSource(stream.source, selector)) continue;
      for (let point = stream.start; point < stream.end; point++) {
        if (!isInAny(ranges, timesMs[point])) continue;
        extent.fromMs = Math.min(extent.fromMs, timesMs[point]);
        extent.toMs = Math.max(extent.toMs, timesMs[point]);
        extent.profiles += 1 + (bridges?.skipped[point] ?? 0);
      }
    }
  }
}

const affordableMs = ({ fromMs, toMs, profiles }: Extent): number =>
  Math.ceil((toMs - fromMs) * Math.min(1, MOST_PROFILES / profiles));

/** The selection's own range if it has a start, and otherwise its last week of data. */
export async function latestOf(scan: Scan, selector: Selector): Promise<Selector | undefined> {
  const hasStart = Number.isFinite(selector.fromMs);
  const extent = await extentOf(
    scan,
    selector,
    ({ toMs, profiles }, nextMs) => hasStart || profiles > MOST_PROFILES || nextMs < toMs - LATEST_MS,
  );
  if (!extent || hasStart) return extent && selector;
  return { ...selector, fromMs: extent.toMs - Math.min(LATEST_MS, affordableMs(extent)) };
}

/** The range in which the selection's processes started, since that tells their ages, and ran for as long as is affordable. */
export async function sinceStartOf(scan: Scan, selector: Selector): Promise<Selector | undefined> {
  const whole = { ...selector, fromMs: Number.NEGATIVE_INFINITY };
  const extent = await extentOf(scan, whole, ({ fromMs }, nextMs) => nextMs < fromMs - PAUSE_MS);
  if (!extent || extent.toMs < selector.fromMs) return undefined;
  const lengthMs = affordableMs(extent);
  const fromMs = Number.isFinite(selector.fromMs) ? extent.toMs - lengthMs : extent.fromMs;
  return { ...selector, fromMs, toMs: fromMs + lengthMs };
}
