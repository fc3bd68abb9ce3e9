import { coarseNotice } from '../coarse/notice.ts';
import { isRunning } from '../detect/running.ts';
import type { Assessment } from '../findings/assessment.ts';
import type { Diagnosis } from '../findings/regression.ts';
import { mixedAdvice } from '../history/mixed.ts';
import { instanceKey } from '../source.ts';
import { mostOf } from '../statistics.ts';
import { MINUTE_MS, rfc3339 } from '../time.ts';
import { amountsOf } from './diagnose.ts';
import { type Examination, staleSinceOf } from './examine.ts';
import { outsideHeapOf } from './outside-heap.ts';
import { peaksOf } from './peaks.ts';
import { assessmentSummary } from './words/assessment.ts';

/**
 * The verdict on a whole workload, given its findings with the worst first. `lastProfileMs` is the time of the last
 * profile that came before the history, if there is one.
 */
export function assess(
  { workload, study, coverage, nowMs }: Examination,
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
  const outsideHeap = outsideHeapOf(running);
  const has = (verdict: Diagnosis['verdict']): boolean => findings.some((found) => found.verdict === verdict);
  const verdicts: [Assessment['verdict'], unknown][] = [
    ['leak', has('leak')],
    ['stale', staleSince && !mixedReplicas],
    ['watching', has('watching') || outsideHeap],
    ['not-enough-data', !coverage.isEnough || mixedReplicas],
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
    ...(coverage.isEnough
      ? { smallestSeenPerHour: amountsOf((type) => coverage.smallestRates[type]) }
      : { needed: { profiles: coverage.needed.profiles, minutes: coverage.needed.spanMs / MINUTE_MS } }),
    mixedReplicas,
    coarse: coarseNotice(workload, history),
    peaks: peaksOf(study, running),
    outsideHeap,
    staleSince,
  };
  const mostProfiles = mostOf(running, ({ totals }) => mostOf(Object.values(totals), ({ timesMs }) => timesMs.length));
  return { ...facts, summary: assessmentSummary(facts, findings, mostProfiles) };
}
