import { coarseNotice } from '../history/coarse-notice.ts';
import { mixedAdvice } from '../history/mixed.ts';
import { isRunning } from '../history/running.ts';
import type { Assessment } from '../model/assessment.ts';
import type { Diagnosis } from '../model/regression.ts';
import { instanceKey } from '../source.ts';
import { mostOf } from '../statistics.ts';
import { MINUTE_MS, rfc3339 } from '../time.ts';
import { NEEDED, smallestRatesOf } from './coverage.ts';
import { amountsOf } from './diagnose.ts';
import { type Examination, staleSinceOf } from './examine.ts';
import { peaksOf } from './peaks.ts';
import { assessmentSummary } from './words/assessment.ts';

/**
 * The verdict on a whole workload, given its findings with the worst first. `lastProfileMs` is the time of the last
 * profile that came before the history, if there is one.
 */
export function assess(
  { workload, study, nowMs }: Examination,
  findings: readonly Diagnosis[],
  lastProfileMs?: number,
): Assessment {
  const { history } = study;
  const { processes } = history;
  const hasData = processes.length > 0;
  const running = processes.filter((process) => isRunning(process, history));
  const mixedReplicas = mixedAdvice(history);
  const silentSince = lastProfileMs === undefined || mixedReplicas ? undefined : rfc3339(lastProfileMs);
  const staleSince = hasData ? staleSinceOf(processes, nowMs) : silentSince;
  const smallestRates = smallestRatesOf(study, running);
  const isEnough = Object.keys(smallestRates).length > 0;
  const outside = findings.find(({ sampleType, verdict }) => sampleType === 'resident_space' && verdict !== 'fixed');
  const outsideHeap = outside && {
    instances: outside.instances.map(({ instance }) => instance),
    bytesPerHour: outside.growthPerHour.bytes ?? 0,
  };
  const has = (verdict: Diagnosis['verdict']): boolean => findings.some((found) => found.verdict === verdict);
  const verdicts: [Assessment['verdict'], unknown][] = [
    ['leak', has('leak')],
    ['stale', staleSince && !mixedReplicas],
    ['watching', has('watching')],
    ['not-enough-data', !isEnough || mixedReplicas],
  ];
  const facts: Omit<Assessment, 'summary'> = {
    workload,
    verdict: verdicts.find(([, applies]) => applies)?.[0] ?? 'no-leak',
    examined: {
      ...(hasData && { from: rfc3339(history.fromMs), to: rfc3339(history.toMs) }),
      instances: new Set(processes.map(({ source }) => instanceKey(source))).size,
      processes: processes.length,
      sampleTypes: [...new Set(processes.flatMap(({ totals }) => Object.keys(totals)))].sort(),
    },
    ...(isEnough
      ? { smallestSeenPerHour: amountsOf((type) => smallestRates[type]) }
      : { needed: { profiles: NEEDED.profiles, minutes: NEEDED.spanMs / MINUTE_MS } }),
    mixedReplicas,
    coarse: coarseNotice(workload, history),
    peaks: peaksOf(study, running),
    outsideHeap,
    staleSince,
  };
  const mostProfiles = mostOf(running, ({ totals }) => mostOf(Object.values(totals), ({ timesMs }) => timesMs.length));
  return { ...facts, summary: assessmentSummary(facts, findings, mostProfiles) };
}
