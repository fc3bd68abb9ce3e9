// Draws a service's first week with Tidemark from a seed: healthy, or with a leak that kills.
import { APP, type Moment } from '../detection/model.ts';
import { Random } from '../detection/random.ts';
import { chance, oneOf } from './draw.ts';
import { HEALTHY_PARTS } from './healthy.ts';
import { LEAKS } from './leaking.ts';
import type { Site, Workload } from './model.ts';
import { type Operations, operationsOf, WEEK_HOURS } from './operations.ts';
import { deathOf, go, node, type Runtime, type Usage } from './runtimes.ts';
import { Simulation } from './simulation.ts';

/** A rehearsal at this cadence finds the week's peak, and whether a leak kills. */
const REHEARSAL_SECONDS = 300;
/** Operators set a round limit, at least this many times the peak that they have seen. */
const HEADROOM = [1.3, 3] as const;
const SOONEST_KILL_HOURS = 0.15;
const LIMITS_MIB = Array.from({ length: 10 }, (_, power) => [128 << power, 192 << power]).flat();

export interface Week {
  seed: number;
  kinds: string[];
  isJoined: boolean;
  model: Workload & { runtime: Runtime };
  /** Those of the model's sites that leak. */
  culprits: Site[];
  onsetHours: number;
}

/** What each kind of sender says besides its profiles. */
const SENDERS = {
  'Kubernetes agent': { sendsResident: true, sendsRestarts: true, sendsCounters: true },
  'Kubernetes agent, no resident size': { sendsRestarts: true, sendsCounters: true },
  'script with the limit': { sendsCounters: true },
  'script with the resident size': { sendsResident: true, sendsCounters: true, hidesLimit: true },
  SDK: { hidesLimit: true },
} satisfies Record<string, Partial<Workload>>;

/** The same seed gives the same background, so a rehearsal is of the same program. */
export const simulationOf = ({ seed, model }: Pick<Week, 'seed' | 'model'>): Simulation =>
  new Simulation(model, new Random(~seed));

const rehearsalOf = (seed: number, model: Week['model']): Simulation =>
  simulationOf({ seed, model: { ...model, cadenceSeconds: REHEARSAL_SECONDS, isSilent: () => true } });

export const healthyWeek = (seed: number): Week => draw(seed, new Random(seed)).week;

function draw(seed: number, random: Random): { week: Week; operations: Operations; usual: Usage } {
  // Joined or new, and the cadence, take turns, so that a short run has as many of each.
  const isJoined = seed % 2 === 0;
  const cadenceSeconds = seed % 4 < 2 ? 15 : 60;
  const isNode = chance(random, 0.35);
  const operations = operationsOf(random, isJoined);
  const names = Object.keys(HEALTHY_PARTS).filter(
    (name) => operations.deployHours.length > 0 || !name.startsWith('release'),
  );
  const parts = new Set(Array.from({ length: oneOf(random, [1, 2, 2, 3]) }, () => oneOf(random, names)));
  const sites = [...parts].flatMap((name) => HEALTHY_PARTS[name](random, random.scale(10, 400), operations));
  const [tablesMib, nativeMib, nativeHours] = [random.scale(2, 150), random.scale(2, 80), random.scale(0.1, 6)];
  const sender = oneOf(random, ['Kubernetes agent', 'SDK', ...Object.keys(SENDERS)]) as keyof typeof SENDERS;
  const gapFrom = chance(random, 0.15) ? random.uniform(1, WEEK_HOURS) : Number.POSITIVE_INFINITY;
  const gapHours = random.scale(0.1, 3);
  const runtimeAt = isNode ? nodeRuntime(random) : goRuntime(random);
  const unlimited: Week['model'] = {
    hours: WEEK_HOURS,
    cadenceSeconds,
    stints: operations.stints,
    load: operations.load,
    sites: [
      { kind: 'heap', stack: [`${APP}tables.Load`, 'main.main'], level: () => tablesMib },
      ...(isNode ? inlined(random, sites) : sites),
    ],
    outsideMib: ({ age }) => (nativeMib * age) / (nativeHours + age),
    runtime: runtimeAt.unlimited,
    isSilent: (hours) => hours > gapFrom && hours < gapFrom + gapHours,
    hidesVersion: chance(random, 0.25),
    ...SENDERS[sender],
    ...(isNode && { sendsCounters: false }),
  };
  const { peakMib, peakLiveMib, usual } = survey(rehearsalOf(seed, unlimited));
  const wantedMib = peakMib * random.scale(...HEADROOM);
  const limitMib = LIMITS_MIB.find((mib) => mib >= wantedMib) ?? wantedMib;
  const model = { ...unlimited, limitMib, runtime: runtimeAt.limited(limitMib, peakLiveMib) };
  const kinds = [...parts, ...operations.kinds, sender, runtimeAt.tuning, `limit ${limitMib} MiB`];
  const week = { seed, kinds, isJoined, model, culprits: [], onsetHours: Number.POSITIVE_INFINITY };
  return { week, operations, usual };
}

/** A healthy week with a leak, which is drawn again until it kills by the sixth day. */
export function leakingWeek(seed: number): Week {
  const random = new Random(seed + 2 ** 30);
  const { week, operations, usual } = draw(seed, random);
  const { runtime, limitMib, sites, outsideMib } = week.model;
  const kind = oneOf(
    random,
    Object.keys(LEAKS).filter((name) => runtime.hasGoroutines || name !== 'goroutines'),
  );
  const fatal = ({ liveMib = 0, goroutines = 0, outsideMib = 0 }: Partial<Usage>): number => {
    const withMore = (times: number): Usage => ({
      liveMib: usual.liveMib + times * liveMib,
      goroutines: usual.goroutines + times * goroutines,
      outsideMib: usual.outsideMib + times * outsideMib,
      load: 1,
    });
    let times = 1;
    while (!deathOf(runtime, withMore(times), limitMib)) times *= 1.02;
    return times;
  };
  for (;;) {
    const killHours = random.scale(SOONEST_KILL_HOURS, 100);
    const [origin, onsetHours] = onsetOf(random, operations, killHours);
    const leakingHours = ({ hours, age }: Moment): number => Math.max(0, Math.min(age, hours - onsetHours));
    const leak = LEAKS[kind]({
      random,
      fatal,
      byClock: (moment) => leakingHours(moment) / killHours,
      byLoad: (moment) => moment.work(leakingHours(moment)) / killHours,
    });
    const culprits = runtime.name === 'Node' ? inlined(random, leak.sites) : leak.sites;
    const model: Week['model'] = {
      ...week.model,
      sites: [...sites, ...culprits],
      outsideMib: (moment) => (outsideMib?.(moment) ?? 0) + (leak.outsideMib?.(moment) ?? 0),
    };
    const rehearsal = rehearsalOf(seed, model);
    while (rehearsal.kills.length === 0 && rehearsal.hours < WEEK_HOURS - 24) rehearsal.runTo(rehearsal.hours + 1);
    if (rehearsal.kills.length === 0 || rehearsal.kills[0].hours < SOONEST_KILL_HOURS) continue;
    const kinds = [`${kind} leak of ${killHours.toPrecision(2)} h ${origin}`, ...week.kinds];
    return { ...week, kinds, model, culprits, onsetHours };
  }
}

function onsetOf(random: Random, { deployHours }: Operations, killHours: number): [origin: string, hours: number] {
  if (deployHours.length > 0 && chance(random, 0.5)) return ['from a release', oneOf(random, deployHours)];
  if (chance(random, 0.3)) return ['with no release', random.uniform(1, 100)];
  return ['from the start', -killHours * random.uniform(0, 0.5)];
}

/** V8 inlines about half of the hot functions, some time after the start. */
const inlined = (random: Random, sites: Site[]): Site[] =>
  sites.map((site) =>
    site.kind === 'heap' && chance(random, 0.5) ? { ...site, inlinedAfterHours: random.scale(0.1, 2) } : site,
  );

interface RuntimeChoice {
  tuning: string;
  unlimited: Runtime;
  limited(limitMib: number, peakLiveMib: number): Runtime;
}

function goRuntime(random: Random): RuntimeChoice {
  const gogc = oneOf(random, [100, 100, 100, 100, 100, 100, 50, 200]);
  const hasSoftLimit = chance(random, 0.25);
  const settings = {
    gogc,
    stackKib: oneOf(random, [4, 8, 8, 16]),
    overheadMib: random.scale(12, 70),
    allocatedMibPerSecond: random.scale(2, 100),
  };
  return {
    tuning: `GOGC ${gogc}${hasSoftLimit ? ' with GOMEMLIMIT' : ''}`,
    unlimited: go(settings),
    limited: (limitMib) => go({ ...settings, ...(hasSoftLimit && { softLimitMib: 0.85 * limitMib }) }),
  };
}

function nodeRuntime(random: Random): RuntimeChoice {
  const share = oneOf(random, [0.5, 0.5, 0.75, 1.5]);
  const settings = {
    growth: random.scale(0.15, 1),
    overheadMib: random.uniform(60, 110),
    promotedMibPerHour: random.scale(60, 2000),
  };
  return {
    tuning: `old space ${share} of the limit`,
    unlimited: node(settings),
    limited: (limitMib, peakLiveMib) =>
      node({ ...settings, oldSpaceMib: Math.max(share * limitMib, 1.5 * peakLiveMib) }),
  };
}

/** The most that a process needs in the week, and what one holds on average. */
function survey(rehearsal: Simulation): { peakMib: number; peakLiveMib: number; usual: Usage } {
  const seen: Usage[] = [];
  while (rehearsal.hours < WEEK_HOURS - rehearsal.stepHours) {
    rehearsal.runTo(rehearsal.hours + rehearsal.stepHours);
    for (const { usage } of rehearsal.running) seen.push({ ...usage });
  }
  const mean = (name: keyof Usage): number => seen.reduce((sum, usage) => sum + usage[name], 0) / seen.length;
  return {
    peakMib: Math.max(...seen.map(rehearsal.runtime.residentMib)),
    peakLiveMib: Math.max(...seen.map(({ liveMib }) => liveMib)),
    usual: { liveMib: mean('liveMib'), goroutines: mean('goroutines'), outsideMib: mean('outsideMib'), load: 1 },
  };
}
