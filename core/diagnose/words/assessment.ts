import type { Assessment } from '../../model/assessment.ts';
import { amounts, count, duration, joined, listOf, moment, shortName, size, someOf } from '../../model/phrases.ts';
import type { Diagnosis } from '../../model/regression.ts';

type Facts = Omit<Assessment, 'summary'>;

/** `mostProfiles` counts those of one kind from one running process. */
export function assessmentSummary(facts: Facts, findings: readonly Diagnosis[], mostProfiles: number): string {
  const { verdict, staleSince, mixedReplicas } = facts;
  const sitesOf = (wanted: Diagnosis['verdict']): string[] =>
    findings.filter((found) => found.verdict === wanted).map(({ callSite }) => shortName(callSite.function));
  const [leaks, watched] = [sitesOf('leak'), sitesOf('watching')];
  const openings: Record<Assessment['verdict'], string> = {
    leak: `${count(leaks.length, 'leak')}, at ${someOf(leaks)}.`,
    watching: watched.length > 0 ? `Growth at ${someOf(watched)} may be a leak, or may yet level off.` : '',
    'no-leak': `No leak in ${examined(facts)}. ${sensitivity(facts)}`,
    'not-enough-data': `Not enough data${facts.needed && !mixedReplicas ? `: ${shortfall(facts, facts.needed, mostProfiles)}` : ''}.`,
    stale: '',
  };
  return joined([
    openings[verdict],
    staleSince && `Stale data: no profiles have come since ${moment(staleSince)}. Check the agents.`,
    mixedReplicas,
    facts.coarse,
    peaks(facts),
  ]);
}

function examined({ examined: { from, to, instances, sampleTypes } }: Facts): string {
  if (!from || !to) return 'no heap or goroutine profiles';
  const kinds = new Set(sampleTypes.map((type) => (type.startsWith('inuse') ? 'heap' : 'goroutine')));
  const span = to > from ? `${duration(Date.parse(to) - Date.parse(from))} of` : 'one moment of';
  return `${span} ${listOf([...kinds].sort().reverse())} profiles from ${count(instances, 'instance')}`;
}

const sensitivity = ({ smallestSeenPerHour = {} }: Facts): string =>
  `Steady growth of ${amounts(smallestSeenPerHour).join(' or ')} an hour would have been seen.`;

function shortfall(facts: Facts, { profiles, minutes }: NonNullable<Facts['needed']>, mostProfiles: number): string {
  const needs = `a verdict needs ${profiles} heap or goroutine profiles over ${count(minutes, 'minute')} from one running process`;
  const isCut = facts.examined.processes > facts.examined.instances;
  const areFew = mostProfiles > 1 && mostProfiles < profiles;
  return joined(
    [
      needs,
      `and Tidemark has ${examined(facts)}`,
      isCut && 'cut by restarts',
      areFew && `with at most ${mostProfiles} of a kind from one process`,
    ],
    ', ',
  );
}

function peaks({ peaks }: Facts): string {
  if (!peaks) return '';
  const { instance, at, liveBytes, limitBytes, madeOf } = peaks;
  const parts = madeOf.map((part) => `${size(part.bytes)} from ${shortName(part.function)}`);
  return joined([
    `Memory comes back, but its peaks are near the limit of ${size(limitBytes)}, allowing for the collector's headroom:`,
    `${instance} held ${size(liveBytes)} at ${moment(at)}${parts.length > 0 ? `, with ${listOf(parts)}` : ''}.`,
  ]);
}
