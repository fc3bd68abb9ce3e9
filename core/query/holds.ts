// How long each profile of a gauge stands for its process. docs/api.md gives the rules with examples.
import { MINUTE_MS } from '../common/time.ts';
import { Cadence, type Paced, skippedAfter, usualCadenceMs } from './cadence.ts';

/** A silence longer than both of these is a gap in the data, and not a few missed scrapes. */
const GAP_CADENCES = 4;
const GAP_MS = 5 * MINUTE_MS;
/** A profile is overdue after this many cadences, which allows for jitter. */
const OVERDUE_CADENCES = 1.5;

/** The profiles `first` to `last` of one timeline, with no gap among them. Together they cover `[startMs, endMs)`. */
export interface TimelineStretch {
  timeline: number;
  first: number;
  last: number;
  startMs: number;
  endMs: number;
}

interface Draft extends TimelineStretch {
  firstMs: number;
  lastMs: number;
  cadenceMs: number;
}

export interface Interval {
  startMs: number;
  endMs: number;
}

/** Within a stretch, each profile holds until the next. What is decided here is where stretches begin and end. */
export function stretchesOf(timelines: readonly Paced[]): TimelineStretch[] {
  let usualMs: number | undefined;
  const usual = (): number => {
    usualMs ??= usualCadenceMs(timelines);
    return usualMs;
  };
  const drafts = timelines.flatMap((paced, timeline) => {
    const cadence = new Cadence(paced);
    return splitAtGaps(paced, timeline, (index) => cadence.at(index) ?? usual());
  });
  drafts.sort((a, b) => a.firstMs - b.firstMs);
  let span: Draft[] = [];
  let reachMs = Number.NEGATIVE_INFINITY;
  for (const draft of drafts) {
    if (draft.firstMs >= reachMs) {
      settleEdges(span);
      span = [];
    }
    span.push(draft);
    reachMs = Math.max(reachMs, overdueMs(draft));
  }
  settleEdges(span);
  return drafts;
}

const overdueMs = ({ lastMs, cadenceMs }: Draft): number => lastMs + OVERDUE_CADENCES * cadenceMs;

export const isOutage = (silenceMs: number, cadenceMs: number): boolean =>
  silenceMs > Math.max(GAP_MS, GAP_CADENCES * cadenceMs);

function splitAtGaps(paced: Paced, timeline: number, cadenceAt: (index: number) => number): Draft[] {
  const { timesMs } = paced;
  const drafts: Draft[] = [];
  for (let first = 0, last = 0; last < timesMs.length; last++) {
    const silenceMs = last + 1 < timesMs.length ? timesMs[last + 1] - timesMs[last] : Number.POSITIVE_INFINITY;
    if (silenceMs <= GAP_MS || skippedAfter(paced, last) > 0) continue;
    const cadenceMs = cadenceAt(last);
    if (!isOutage(silenceMs, cadenceMs)) continue;
    const [firstMs, lastMs] = [timesMs[first], timesMs[last]];
    drafts.push({ timeline, first, last, firstMs, lastMs, cadenceMs, startMs: firstMs, endMs: lastMs + cadenceMs });
    first = last + 1;
  }
  return drafts;
}

/**
 * Takes stretches that together leave no gap, by their first profile. Replicas are scraped at different moments, so
 * those that were there throughout are drawn out to the same two ends. One that stops as another starts hands over.
 */
function settleEdges(span: Draft[]): void {
  if (span.length < 2) return;
  const byLast = span.toSorted((a, b) => a.lastMs - b.lastMs);
  const { firstMs } = span[0];
  const { lastMs, endMs } = byLast[byLast.length - 1];
  const isFromStart = (draft: Draft): boolean => draft.firstMs - firstMs < OVERDUE_CADENCES * draft.cadenceMs;
  const isToEnd = (draft: Draft): boolean => overdueMs(draft) > lastMs;
  for (const draft of span) if (isToEnd(draft)) draft.endMs = endMs;

  const stopped = new Set<Draft>();
  let next = 0;
  for (const draft of span) {
    while (next < byLast.length && byLast[next].lastMs < draft.firstMs) stopped.add(byLast[next++]);
    let replaced: Draft | undefined;
    for (const candidate of stopped) {
      const isOverdue = overdueMs(candidate) <= draft.firstMs;
      // Those that stopped later reach the end as well.
      if (!isOverdue && isToEnd(candidate) && isFromStart(draft)) break;
      stopped.delete(candidate);
      if (isOverdue) continue;
      replaced = candidate;
      break;
    }
    if (replaced) replaced.endMs = draft.firstMs;
    else if (isFromStart(draft)) draft.startMs = firstMs;
  }
}

/** Calls `visit` with the time that each profile of the stretch holds for. */
export function eachHold(
  { first, last, startMs, endMs }: TimelineStretch,
  timesMs: readonly number[],
  visit: (index: number, startMs: number, endMs: number) => void,
): void {
  for (let i = first; i <= last; i++) visit(i, i === first ? startMs : timesMs[i], i === last ? endMs : timesMs[i + 1]);
}

/** The time that any of the intervals covers, in order. */
export function unionOf(intervals: readonly Interval[]): Interval[] {
  const union: Interval[] = [];
  for (const { startMs, endMs } of intervals.toSorted((a, b) => a.startMs - b.startMs)) {
    const open = union.at(-1);
    if (open && startMs <= open.endMs) open.endMs = Math.max(open.endMs, endMs);
    else union.push({ startMs, endMs });
  }
  return union;
}
