import { hash } from 'node:crypto';
import { detect } from '../detect/detect.ts';
import type { DetectOptions, Growth } from '../detect/growth.ts';
import type { History, ProcessHistory } from '../history/history.ts';
import { cadenceMsOf } from '../history/running.ts';
import type { Diagnosis } from '../model/regression.ts';
import { mostOf } from '../statistics.ts';
import { HOUR_MS, MINUTE_MS, rfc3339 } from '../time.ts';
import { workloadHash } from '../workload.ts';
import { diagnose } from './diagnose.ts';
import { type KnownSize, knownSizeIn } from './known-sizes.ts';
import { Study } from './study.ts';
import { Subject } from './subject.ts';
import { outlookOf, timeLeftOf } from './time-left.ts';
import { growersOf } from './where.ts';

export const FINDING_ID_DIGITS = 36;

/** Longer than a rollout or a round of aggregation takes. */
export const LEAST_SILENCE_MS = 15 * MINUTE_MS;
const MISSED_PROFILES = 3;
/** Taken for a process that has sent one profile. */
const SLOWEST_CADENCE_MS = HOUR_MS;

export interface JudgeOptions extends Omit<DetectOptions, 'rememberedSizeOf'> {
  knownSizes?: readonly KnownSize[];
  /** Data that ends long before this is stale. By default, the end of the history. */
  nowMs?: number;
}

export interface Observed {
  diagnosis: Diagnosis;
  growth: Growth;
  /** Its likely cause is one that no cache looks like. The cause's name does not tell, since patterns share names. */
  isNoCache: boolean;
  /** The ids that it would have under each of the detector's names for it. */
  aliasIds: string[];
}

/** What one history shows, before it is put in words or set beside what was known. */
export interface Examination {
  workload: string;
  nowMs: number;
  study: Study;
  observed: Observed[];
}

/** An id leads to its workload, so finding one needs no index. */
export const findingId = (workload: string, fleetKey: string, identity: string): string =>
  (workloadHash(workload) + hash('sha256', fleetKey + identity)).slice(0, FINDING_ID_DIGITS);

export function examine(workload: string, history: History, options: JudgeOptions = {}): Examination {
  const { nowMs = history.toMs, memoryLimitBytes, knownSizes = [] } = options;
  const { growths, fleets } = detect(history, {
    ...options,
    rememberedSizeOf: (fleetKey, identity, type) =>
      knownSizes.length > 0 ? knownSizeIn(knownSizes, findingId(workload, fleetKey, identity), identity, type) : 0,
  });
  const study = new Study(history, fleets, memoryLimitBytes);
  const claimed = new Set(growths.flatMap(({ stacks }) => stacks.map(({ stack }) => stack)));
  const bugs = growths.map((growth) => {
    const subject = new Subject(study, growth);
    const growers = growersOf(subject);
    return { growth, subject, growers, outlook: outlookOf(subject, growers) };
  });
  const ids = new Set<string>();
  const observed = bugs.map(({ growth, subject, growers, outlook }): Observed => {
    const { fleet, identity, aliases, verdict } = growth;
    let id = findingId(workload, fleet.key, identity);
    // One function may have two independent leaks.
    while (ids.has(id)) id = findingId(workload, fleet.key, id);
    ids.add(id);
    // What is only watched is mostly a warm-up, which must not hasten the forecast of a leak.
    const counted = bugs.filter((bug) => bug.growth.verdict === 'leak' || bug.growth.verdict === verdict);
    const timeLeft = timeLeftOf({ subject, outlook }, counted);
    const staleSince = staleSinceOf(fleet.processes, nowMs);
    const { isNoCache, ...facts } = diagnose(subject, growers, claimed);
    return {
      diagnosis: { id, workload, ...facts, timeLeft, staleSince },
      growth,
      isNoCache,
      aliasIds: aliases.map((alias) => findingId(workload, fleet.key, alias)),
    };
  });
  return { workload, nowMs, study, observed };
}

/** The time of the last profile, once the processes have been silent for longer than their cadence explains. */
export function staleSinceOf(processes: readonly ProcessHistory[], nowMs: number): string | undefined {
  const lastMs = mostOf(processes, ({ toMs }) => toMs);
  if (processes.length === 0 || nowMs - lastMs <= LEAST_SILENCE_MS) return undefined;
  const cadenceMs = mostOf(processes, cadenceMsOf) || SLOWEST_CADENCE_MS;
  return nowMs - lastMs > MISSED_PROFILES * cadenceMs ? rfc3339(lastMs) : undefined;
}
