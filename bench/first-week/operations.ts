// How a service is run, whatever its code does: its traffic, deploys, restarts and autoscaling.
import { fleet, type Stint } from '../detection/model.ts';
import type { Random } from '../detection/random.ts';
import { chance, oneOf } from './draw.ts';

export const WEEK_HOURS = 168;
const FIRST_EXTRA = 1000;

export interface Operations {
  kinds: string[];
  replicas: number;
  /** When each version after the first came. Version `n` is the one after `n` of them. */
  deployHours: number[];
  stints: Stint[];
  load(hours: number, instance: number): number;
  /** Hours since some Monday's midnight, never negative. */
  clock(hours: number): number;
}

export function operationsOf(random: Random, isJoined: boolean): Operations {
  // People set up a tool, or launch a service, on a working day.
  const offset = 10 * WEEK_HOURS + 24 * Math.floor(random.uniform(0, 5)) + random.uniform(9, 18);
  const clock = (hours: number): number => hours + offset;
  const replicas = oneOf(random, [1, 1, 2, 2, 3]);
  const deploysPerDay = oneOf(random, [0, 0, 0.2, 0.4, 1, 1, 3]);
  const deployHours = workingTimes(random, clock, deploysPerDay);
  const ageHours = isJoined ? random.scale(2, deploysPerDay >= 1 ? 72 : 500) : 0;
  const kinds = [`${replicas} replicas`, `${deployHours.length} deploys`];

  const releases = [-ageHours, ...deployHours].map((hours, version): [string, number] => [String(version), hours]);
  const isApart = (hours: number): boolean => deployHours.every((at) => Math.abs(at - hours) > 0.5);
  const restartHours = chance(random, 0.3) ? workingTimes(random, clock, 0.3).filter(isApart) : [];
  if (restartHours.length > 0) kinds.push('manual restarts');
  const versionAt = (hours: number): string => String(deployHours.filter((at) => at <= hours).length);
  const rollouts = [...releases, ...restartHours.map((hours): [string, number] => [versionAt(hours), hours])];
  rollouts.sort(([, a], [, b]) => a - b);
  const keepsNames = chance(random, 0.25);
  if (keepsNames) kinds.push('stable names');
  const stints = fleet(replicas, WEEK_HOURS, rollouts).map((stint) =>
    keepsNames ? { ...stint, instance: stint.instance % replicas } : stint,
  );

  const traffic = trafficOf(random, clock, kinds);
  const peaks = chance(random, 0.2) ? peaksOf(traffic) : [];
  if (peaks.length > 0) kinds.push('autoscaling');
  for (const [from, to] of peaks) {
    const cuts = [from, ...deployHours.filter((hours) => hours > from && hours < to), to];
    for (const [index, toHours] of cuts.slice(1).entries()) {
      const fromHours = cuts[index];
      stints.push({ instance: FIRST_EXTRA + stints.length, version: versionAt(fromHours), fromHours, toHours });
    }
  }
  const unevenness = replicas > 1 && chance(random, 0.3) ? random.uniform(0.2, 0.6) : 0.04;
  if (unevenness > 0.1) kinds.push('uneven load');
  const weights = new Map(stints.map(({ instance }) => [instance, Math.exp(unevenness * random.uniform(-1, 1))]));
  const load = (hours: number, instance: number): number => {
    const share = peaks.some((peak) => hours > peak[0] && hours <= peak[1]) ? replicas / (replicas + 1) : 1;
    return traffic(hours) * share * (weights.get(instance) ?? 1);
  };
  return { kinds, replicas, deployHours, stints, load, clock };
}

/** Times in office hours, at least half an hour apart. A rollout takes less. */
function workingTimes(random: Random, clock: Operations['clock'], perDay: number): number[] {
  const times: number[] = [];
  for (let hours = 0.5; hours < WEEK_HOURS - 1; hours += 1) {
    const hourOfDay = clock(hours) % 24;
    const isWorking = !isWeekend(clock(hours)) && hourOfDay >= 9 && hourOfDay < 18;
    if (isWorking && chance(random, perDay / 9)) times.push(hours + random.uniform(0, 0.5));
  }
  return times;
}

const isWeekend = (clockHours: number): boolean => clockHours % WEEK_HOURS >= 5 * 24;

function trafficOf(random: Random, clock: Operations['clock'], kinds: string[]): (hours: number) => number {
  const swing = oneOf(random, [0.05, 0.3, 0.5, 0.7, 0.85]);
  const weekend = oneOf(random, [1, 1, 0.6, 0.3, 1.3]);
  const growth = chance(random, 0.15) ? random.uniform(0.2, 1) : 0;
  const surge = chance(random, 0.2) ? random.uniform(0.5, 2) : 0;
  const [surgeAt, surgeHours] = [random.uniform(0, WEEK_HOURS), random.scale(0.3, 4)];
  if (growth) kinds.push('rising traffic');
  if (surge) kinds.push('traffic surge');
  return (hours) =>
    (1 - swing * Math.cos((2 * Math.PI * (clock(hours) - 3)) / 24)) *
    (isWeekend(clock(hours) - 3) ? weekend : 1) *
    (1 + (growth * Math.max(0, hours)) / WEEK_HOURS) *
    (1 + surge * Math.max(0, 1 - Math.abs(hours - surgeAt) / surgeHours));
}

/** The spells in which an autoscaler runs one more replica. */
function peaksOf(traffic: (hours: number) => number): [from: number, to: number][] {
  const peaks: [number, number][] = [];
  for (let hours = 0.25; hours < WEEK_HOURS; hours += 0.25) {
    if (traffic(hours) < 1.25) continue;
    const last = peaks.at(-1);
    if (last?.[1] === hours) last[1] += 0.25;
    else peaks.push([hours, hours + 0.25]);
  }
  return peaks;
}
