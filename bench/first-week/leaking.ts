// The ways in which a leak grows.
import { handler, type Moment, parked } from '../detection/model.ts';
import { LEAK, type Level } from '../detection/parts.ts';
import type { Random } from '../detection/random.ts';
import { oneOf } from './draw.ts';
import type { Site } from './model.ts';
import type { Usage } from './runtimes.ts';

export interface Fault {
  random: Random;
  /** How much more of that kills the process. */
  fatal(more: Partial<Usage>): number;
  /** A process's time with the leak, and its traffic in that time. At 1 either is about enough to kill it. */
  byClock: Level;
  byLoad: Level;
}

export interface Leak {
  sites: Site[];
  outsideMib?: Level;
}

function inHeap({ random, fatal }: Fault, share: Level): Leak {
  const mib = fatal({ liveMib: 1 });
  const site: Site = {
    kind: 'heap',
    stack: [LEAK, ...handler('orders.place', 'orders.handle')],
    level: (moment) => mib * share(moment),
    keptShare: oneOf(random, [1, 1, 0.1]),
  };
  return { sites: [site] };
}

export const LEAKS: Record<string, (fault: Fault) => Leak> = {
  steady: (fault) => inHeap(fault, fault.byClock),

  'load-driven': (fault) => inHeap(fault, fault.byLoad),

  steps: (fault) => {
    const steps = Math.round(fault.random.scale(3, 20));
    return inHeap(fault, (moment) => (1.05 * Math.floor(steps * fault.byClock(moment))) / steps);
  },

  flattening: (fault) => {
    const ceiling = fault.random.uniform(1.15, 1.8);
    return inHeap(fault, (moment) => ceiling * (1 - (1 - 1 / ceiling) ** fault.byLoad(moment)));
  },

  goroutines: ({ random, fatal, byLoad }) => {
    const mibEach = random.scale(0.5, 64) / 1024;
    const count = fatal({ goroutines: 1, liveMib: mibEach });
    const level = (moment: Moment): number => count * byLoad(moment);
    const [follow, ...callers] = handler('feed.follow', 'feed.subscribe');
    return {
      sites: [
        { kind: 'goroutine', stack: parked(follow), level },
        { kind: 'heap', stack: callers, level: (moment) => mibEach * level(moment) },
      ],
    };
  },

  'outside the heap': ({ fatal, byLoad }) => {
    const mib = fatal({ outsideMib: 1 });
    return { sites: [], outsideMib: (moment) => mib * byLoad(moment) };
  },
};
