// What healthy programs hold. All of it is bounded, though some takes days to show that.
import { APP, handler, type Moment, parked } from '../detection/model.ts';
import { type Level, ramp } from '../detection/parts.ts';
import type { Random } from '../detection/random.ts';
import { chance, oneOf } from './draw.ts';
import type { Site } from './model.ts';
import { type Operations, WEEK_HOURS } from './operations.ts';

/** `mib` is about the most that the part holds at usual load. */
type Part = (random: Random, mib: number, operations: Operations) => Site[];

const held = (name: string, level: Level, more?: Partial<Site>): Site => ({
  kind: 'heap',
  stack: handler(`${name}.newEntry`, `${name}.store`, `${name}.handle`),
  level,
  ...more,
});

const waiting = (stack: string[], level: Level, lifetimeHours: number): Site => ({
  kind: 'goroutine',
  stack: parked(...stack),
  level,
  lifetimeHours,
});

/** It evicts nothing until it is full. The more it holds the fewer requests miss, unless keys seldom repeat. */
function capped(random: Random, name: string, capMib: (moment: Moment) => number): Site {
  const fillHours = random.scale(0.05, 10);
  const bend = oneOf(random, [1, 0.8, 0.6]);
  return held(name, (moment) => capMib(moment) * Math.min(1, moment.work() / fillHours) ** bend, {
    lifetimeHours: fillHours * random.uniform(1, 3),
    isEvicting: ({ work }) => work() >= fillHours,
    keptShare: oneOf(random, [1, 1, 0.3]),
  });
}

/** One of the versions that the week's deploys bring. */
const someVersion = (random: Random, { deployHours }: Operations): number =>
  1 + Math.floor(random.uniform(0, deployHours.length));

export const HEALTHY_PARTS: Record<string, Part> = {
  'capped cache': (random, mib) => [capped(random, 'images', () => mib)],

  'TTL cache': (random, mib) => {
    const ttlHours = oneOf(random, [1 / 12, 0.25, 0.5, 1, 1, 2, 4, 6, 12, 24]);
    // A janitor removes what has expired, at intervals.
    const sweepHours = ttlHours * oneOf(random, [0.01, 0.1, 0.5]);
    const level: Level = ({ age, work }) => (mib * work(ttlHours + (age % sweepHours))) / ttlHours;
    return [held('prices', level, { lifetimeHours: ttlHours, isEvicting: ({ age }) => age > ttlHours })];
  },

  'cache of a finite set': (random, mib) => {
    const fillHours = random.scale(0.2, 12);
    return [held('catalog', ({ work }) => mib * (1 - Math.exp(-work() / fillHours)))];
  },

  'slowly filling cache': (random, mib) => {
    // Popular keys come at once, and the long tail over days.
    const [fillHours, bend] = [random.scale(12, 96), random.uniform(0.3, 0.6)];
    const level: Level = ({ work }) => mib * Math.min(1, work() / fillHours) ** bend;
    return [held('profiles', level, { lifetimeHours: fillHours, isEvicting: ({ work }) => work() > fillHours })];
  },

  sessions: (random, mib) => {
    const [hours, perMib] = [random.scale(0.1, 6), random.scale(2, 30)];
    const level: Level = ({ work }) => (mib * work(hours)) / hours;
    return [
      held('sessions', level, { lifetimeHours: hours }),
      waiting([`${APP}sessions.pump`], (moment) => perMib * level(moment), hours),
    ];
  },

  'connection pool': (random, mib) => {
    const [idleHours, most] = [random.scale(0.03, 1), random.scale(30, 1000)];
    const open: Level = ({ work }) => Math.min(most, (0.6 * most * work(idleHours)) / idleHours);
    const buffers = ['bufio.NewReaderSize', 'net/http.(*Transport).dialConn'];
    return [
      held('pool', (moment) => (0.2 * mib * open(moment)) / most, { stack: buffers, lifetimeHours: idleHours }),
      ...['readLoop', 'writeLoop'].map((loop) => waiting([`net/http.(*persistConn).${loop}`], open, idleHours)),
    ];
  },

  'flushed batch': (random, mib, { clock }) => {
    const everyHours = oneOf(random, [1, 1, 2, 4, 6, 12, 24]);
    const isByClock = chance(random, 0.6);
    const level: Level = ({ hours, age, work }) => work((isByClock ? clock(hours) : age) % everyHours);
    return [held('usage', (moment) => (mib * level(moment)) / everyHours)];
  },

  'scheduled job': (random, mib, { clock }) => {
    const everyHours = oneOf(random, [1, 6, 24, 24]);
    const runHours = random.uniform(0.1, Math.min(3, everyHours / 2));
    const level: Level = ({ hours, age }) => {
      const since = clock(hours) % everyHours;
      return since < Math.min(runHours, age) ? (mib * since) / runHours : 0;
    };
    return [held('report', level, { stack: [`${APP}report.addRow`, `${APP}report.build`, `${APP}cron.run`] })];
  },

  'outage with a backlog': (random, mib) => {
    const [from, length] = [random.uniform(0, WEEK_HOURS - 6), random.scale(0.1, 4)];
    const [drainHours, perMib] = [length * random.uniform(0.1, 1), oneOf(random, [0, 0, 20])];
    const level: Level = ({ hours, age }) => {
      const queued = ramp(hours, from, length) - ramp(hours - age, from, length);
      return 0.5 + mib * queued * (1 - ramp(hours, from + length, drainHours));
    };
    const isEvicting = ({ hours }: Moment): boolean => hours < from || hours > from + length + drainHours;
    return [
      held('outbox', level, { lifetimeHours: 0.02, isEvicting }),
      { ...waiting([`${APP}outbox.retry`], (moment) => perMib * level(moment), 0.02), isEvicting },
    ];
  },

  'release that adds a cache': (random, mib, operations) => {
    const from = someVersion(random, operations);
    return [capped(random, 'search', ({ version }) => (Number(version) >= from ? mib : 0))];
  },

  'release that enlarges a cache': (random, mib, operations) => {
    const [from, times] = [someVersion(random, operations), random.uniform(1.5, 4)];
    return [capped(random, 'routes', ({ version }) => (Number(version) >= from ? mib : mib / times))];
  },

  'state of the leader': (random, mib, { replicas }) => {
    const [termHours, loadHours] = [random.scale(8, 100), random.scale(0.05, 1.5)];
    const phase = termHours * random.uniform(100, 100 + replicas);
    const level: Level = ({ hours, age, instance }) => {
      const isLeader = Math.floor((hours + phase) / termHours) % replicas === instance % replicas;
      return isLeader ? mib * ramp(replicas > 1 ? Math.min(age, (hours + phase) % termHours) : age, 0, loadHours) : 0;
    };
    return [held('election', level, { lifetimeHours: 3 })];
  },

  'map that doubles to its size': (random, mib) => {
    const fillHours = random.scale(0.1, 8);
    const level: Level = ({ work }) => mib * 2 ** Math.min(0, Math.ceil(Math.log2(work() / fillHours)));
    return [held('index', level, { kind: 'block' })];
  },

  'bounded metric labels': (random, mib) => {
    const halfHours = random.scale(0.1, 4);
    const stack = ['github.com/prometheus/client_golang/prometheus.newHistogram', ...handler('metrics.observe')];
    return [held('metrics', ({ work }) => (0.15 * mib * work()) / (halfHours + work()), { stack })];
  },
};
