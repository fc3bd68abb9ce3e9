import { daily, fleet, handler, type Moment, weekly } from './model.ts';
import { cache, deploys, extras, heap, ramp, sessions, stuck } from './parts.ts';
import { type Scenario, WEEK } from './scenario.ts';

const healthy = (name: string, model: Scenario['model'], settledHours = 0): Scenario => ({
  name,
  callSites: [],
  model,
  settledHours,
});

export const HEALTHY: Scenario[] = [
  healthy('large fleet, thinned coarsely', () => ({ stints: fleet(60, 8, deploys(5, 8)), coarseness: 4, sites: [] })),
  healthy('plain service', () => ({ stints: fleet(4, 8), sites: [] })),
  healthy('cache that fills in an hour', () => ({ sites: [cache(({ work }) => Math.min(60, 50 * work()), 2)] })),
  healthy('cache that fills ever more slowly', () => ({ sites: [cache(({ age }) => 12 * Math.log1p(8 * age))] })),
  healthy(
    'cache that fills like a capacitor',
    () => ({ sites: [cache(({ age }) => 60 * (1 - Math.exp(-age / 1.3)))] }),
    4,
  ),
  healthy(
    'ring buffer that fills in three hours',
    () => ({
      stints: fleet(2, 12, deploys(6, 12)),
      hours: 12,
      sites: [cache(({ work }) => Math.min(45, 15 * work()))],
    }),
    4.7,
  ),
  healthy(
    'cache that is full just before each deploy',
    () => ({
      hours: 12,
      stints: fleet(2, 12, deploys(4, 12)),
      sites: [cache(({ age }) => 80 * ramp(age, 0, 2.4), 6)],
    }),
    4.5,
  ),
  healthy(
    'cache that fills most of the limit',
    () => ({
      limitMib: 512,
      stints: fleet(2, 8, deploys(3, 8)),
      sites: [cache(({ age }) => 120 * ramp(age, 0, 0.7), 3)],
    }),
    1.5,
  ),
  healthy('three changes of configuration', (random) => {
    const steps = [1, 3, 5].map((hours) => hours + random.uniform(0, 1.5));
    const level = ({ hours }: Moment): number => steps.reduce((sum, at) => sum + 20 * ramp(hours, at, 0.1), 10);
    return { sites: [cache(level), stuck(level)] };
  }),
  healthy('cache that is enlarged twice', () => ({
    sites: [cache(({ hours }) => 30 * (ramp(hours, 0, 0.7) + ramp(hours, 2.5, 0.7) + ramp(hours, 5, 0.7)), 2)],
  })),
  healthy('cache that is cleared and refills', () => ({ sites: [cache(({ age }) => 60 * ramp(age % 3, 0, 1.2), 2)] })),
  healthy('backlog that drains', () => ({
    sites: [cache(({ hours }) => 2 + 80 * (ramp(hours, 3, 1.5) - ramp(hours, 4.5, 1)), 0.5)],
  })),
  healthy('batches that grow', () => ({ sites: [cache(({ age }) => (age % 1) * (30 + 8 * Math.floor(age)))] })),
  healthy('worker pool that reaches its size', () => ({ sites: [stuck(({ age }) => 64 * (1 - Math.exp(-age)))] })),
  healthy('steadily rising traffic', () => ({ load: (hours) => 0.5 + hours / 4, sites: sessions(120, 0.4) })),
  healthy('steadily rising traffic, with no measure of load', () => ({
    load: (hours) => 0.5 + hours / 4,
    hidesLoad: true,
    sites: sessions(120, 0.4),
  })),
  healthy('traffic that triples', () => ({ load: (hours) => (hours < 4.5 ? 1 : 3), sites: sessions(20, 2) }), 3.5),
  healthy('load that shifts between instances', () => ({
    stints: fleet(3, 8),
    hidesLoad: true,
    load: (hours, instance) => 1 + (instance === 0 ? 1.6 : -0.8) * ramp(hours, 2, 5),
    sites: sessions(120, 0.4),
  })),
  healthy('shards that move between instances', () => ({
    stints: fleet(3, 8),
    sites: [cache(({ hours, instance }) => 50 + (instance === 0 ? 80 : -40) * ramp(hours, 2, 5))],
  })),
  healthy('state that follows the leader', () => ({
    stints: fleet(3, 8),
    sites: [cache(({ hours, instance }) => (Math.floor(hours / 3) === instance ? 60 * ramp(hours % 3, 0, 1) : 0), 2)],
  })),
  healthy('data that migrates to a new store', () => ({
    sites: [
      cache(({ hours }) => 60 * ramp(hours, 2, 5)),
      heap(handler('legacy.put'), ({ hours }) => 60 * (1 - ramp(hours, 2, 5))),
    ],
  })),
  healthy('fleet that scales', (random) => ({
    stints: [...fleet(2, 8), ...extras(random, 16, 8, 1.4)],
    sites: [cache(({ work }) => Math.min(60, 50 * work()), 2)],
  })),
  healthy('weekly traffic', () => ({ ...WEEK, load: (hours) => weekly(hours + 130), sites: sessions(40, 1.5) })),
  healthy(
    'traffic that grows all week',
    () => ({
      ...WEEK,
      load: (hours) => daily(hours) * (1 + hours / 100),
      sites: sessions(40, 1.5),
    }),
    24,
  ),
  healthy(
    'nightly batch with daily deploys',
    () => ({
      ...WEEK,
      stints: fleet(1, 168, deploys(41, 168)),
      sites: [cache(({ hours, work }) => 5 * work(hours % 24))],
    }),
    24,
  ),
  healthy(
    'cache with a lifetime of a day',
    () => ({
      ...WEEK,
      stints: fleet(2, 168, deploys(70, 168)),
      sites: [cache(({ work }) => 4 * work(24), 24)],
    }),
    48,
  ),
];
