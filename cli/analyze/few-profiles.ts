// What can be said of profiles that are too few to judge: the large groups of one, or what grew between two.
import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import type { FoundProfile } from '../../core/formats/files/collect.ts';
import { count, placeOf } from '../../core/model/phrases.ts';
import type { Waiting } from '../../core/profile.ts';
import { describeFrame } from '../../core/runtimes/runtimes.ts';
import { sampleTypeOf } from '../../core/sample-types.ts';
import { sumOf } from '../../core/statistics.ts';
import { MINUTE_MS, SECOND_MS } from '../../core/time.ts';
import type { Part } from '../../core/upload.ts';
import { shownPath } from '../client/inputs.ts';
import { stackLines } from '../client/report.ts';
import { plain, styled } from '../client/terminal.ts';
import { type Group, type Kept, snapshotOf } from './snapshot.ts';

/** Of a profile that has several, the first is shown. */
const NOUNS = new Map([
  ['inuse_space', 'Heap'],
  ['goroutine', 'Goroutines'],
  ['goroutineleak', 'Goroutines that the runtime knows to be leaked'],
  ['inuse_objects', 'Live objects'],
]);
const SHOWN_SERIES = 12;
const SHOWN_GROUPS = 5;
const SHOWN_FRAMES = 6;
/** Standard errors of the heap's sampling. */
const NOISE_WIDTH = 2;

interface Ends {
  first: Kept;
  last: Kept;
  seen: number;
}

/** Files that were copied together have times that say nothing of their order. */
const areUnordered = (a: Kept, b: Kept): boolean =>
  a.timeMs === b.timeMs ||
  ([a, b].every(({ timeSource }) => timeSource === 'modified' || timeSource === 'now') &&
    Math.abs(a.timeMs - b.timeMs) < SECOND_MS);

/** Keeps the first and the last profile of each instance's heap and goroutines. */
export class FewProfiles {
  private readonly series = new Map<string, Ends>();
  private readonly unshown = new Set<string>();

  get isEmpty(): boolean {
    return this.series.size === 0;
  }

  add({ path, header, timeMs, timeSource }: FoundProfile, part: Part): void {
    const names = header.types.map((sent) => sampleTypeOf(sent, false).name);
    const type = [...NOUNS.keys()].find((name) => names.includes(name));
    if (!type) return;
    const kept = { path, part, type, timeMs, timeSource };
    const key = `${type} ${part.source.instance}`;
    const ends = this.series.get(key);
    if (ends) {
      ends.seen++;
      if (timeMs > ends.last.timeMs || areUnordered(kept, ends.last)) ends.last = kept;
      else if (timeMs < ends.first.timeMs && !areUnordered(kept, ends.first)) ends.first = kept;
    } else if (this.series.size < SHOWN_SERIES) this.series.set(key, { first: kept, last: kept, seen: 1 });
    else this.unshown.add(part.source.instance);
  }

  /** Paragraphs. */
  report(): string[] {
    const all = [...this.series.values()];
    const caveat = all.some(({ seen }) => seen > 1)
      ? 'Two points cannot prove a leak: a warm-up, a cache or a burst of load looks the same.'
      : 'One profile cannot prove a leak: it shows what is held, not what grows.';
    const rest = `Not shown: profiles of ${count(this.unshown.size, 'instance')}. Give their folders alone.`;
    return [
      ...all.flatMap((ends) => (ends.seen === 1 ? largeGroups(ends.first) : growth(ends))),
      ...(this.unshown.size > 0 ? [rest] : []),
      caveat,
    ];
  }
}

function amountOf(type: string, value: number, signed = false): string {
  if (type === 'inuse_space') return prettyBytes(value, { binary: true, signed: signed && value !== 0 });
  return value.toLocaleString('en', { signDisplay: signed ? 'exceptZero' : 'auto' });
}

const subjectOf = ({ type, part }: Kept): string => `${NOUNS.get(type)} of ${part.source.instance}`;

/** A SIGQUIT dump has a collector's worker for each core, which would crowd out the program's goroutines. */
function runtimeLast({ type }: Kept, ...groups: [Group, Group]): number {
  const [a, b] = groups.map(({ site }) => Number(type === 'goroutine' && describeFrame(site).origin === 'runtime'));
  return a - b;
}

function largeGroups(kept: Kept): string[] {
  const { groups, total } = snapshotOf(kept);
  const largest = [...groups.values()]
    .sort((a, b) => runtimeLast(kept, a, b) || b.value - a.value)
    .slice(0, SHOWN_GROUPS);
  const lacksWaits = kept.type === 'goroutine' && !largest[0]?.waiting;
  return [
    styled('bold', `${subjectOf(kept)}: ${amountOf(kept.type, total)} in ${shownPath(kept.path)}`) +
      (lacksWaits ? '\nThis form does not say how long they have waited; goroutine?debug=2 does.' : ''),
    ...largest.map((group) => groupLines(amountOf(kept.type, group.value), group)),
  ];
}

function growth({ first, last, seen }: Ends): string[] {
  const { type } = first;
  const [before, after] = [snapshotOf(first), snapshotOf(last)];
  const grown = [...after.groups]
    .map(([key, group]) => ({ group, earlier: before.groups.get(key)?.value ?? 0 }))
    .filter(
      ({ group, earlier }) => group.value - earlier > NOISE_WIDTH * Math.sqrt((group.value + earlier) * after.period),
    )
    .sort((a, b) => runtimeLast(last, a.group, b.group) || b.group.value - b.earlier - (a.group.value - a.earlier));
  const shown = grown.slice(0, SHOWN_GROUPS);
  const shownGrowth = sumOf(shown, ({ group, earlier }) => group.value - earlier);
  const rest = after.total - before.total - shownGrowth;
  const change = (from: number, to: number): string =>
    `${amountOf(type, to - from, true)} (${amountOf(type, from)} to ${amountOf(type, to)})`;
  const span = areUnordered(first, last)
    ? 'in the order given, since their times do not tell them apart'
    : `${prettyMs(last.timeMs - first.timeMs, { unitCount: 2 })} later`;
  const among = seen > 2 ? `, the first and last of ${seen}` : '';
  const nothing = `  No call site grew${after.period > 0 ? " by more than the sampler's noise" : ''}.`;
  return [
    `${styled('bold', `${subjectOf(first)}: ${change(before.total, after.total)}`)}\n` +
      `From ${shownPath(first.path)} to ${shownPath(last.path)}${among}, ${span}.`,
    ...shown.map(({ group, earlier }) => groupLines(change(earlier, group.value), group)),
    ...(grown.length === 0 ? [nothing] : []),
    ...(shown.length > 0 && rest > shownGrowth / 10
      ? [`  The other ${amountOf(type, rest)} are spread over many smaller changes.`]
      : []),
  ];
}

function groupLines(amount: string, { site, stack, waiting }: Group): string {
  const creator = waiting?.creator;
  return [
    `  ${styled('yellow', amount)} in ${plain(site.function)}${waiting ? plain(waitOf(waiting)) : ''}`,
    ...stackLines(stack, site, SHOWN_FRAMES),
    ...(creator ? [`    created by ${plain(creator.function)}  ${styled('dim', placeOf(creator))}`] : []),
  ].join('\n');
}

function waitOf({ state, leastMinutes, mostMinutes }: Waiting): string {
  if (state === 'running' || state === 'runnable') return `: ${state}`;
  const [least, most] = [leastMinutes, mostMinutes].map((minutes) =>
    minutes === 0 ? 'under a minute' : count(minutes, 'minute'),
  );
  const roughly = mostMinutes >= 120 ? ` (${prettyMs(mostMinutes * MINUTE_MS, { unitCount: 2 })})` : '';
  return `: ${state}, for ${least === most ? most : `${least} to ${most}`}${roughly}`;
}
