import { groupBy } from '../../core/collections.ts';
import { LEAST_SILENCE_MS } from '../../core/diagnose/examine.ts';
import { isOpen } from '../../core/findings/ledger.ts';
import { LONGEST_WAIT_MS } from '../../core/history/news.ts';
import { mostOf } from '../../core/statistics.ts';
import { lastHeardMsOf } from '../../core/timeline/sender-clock.ts';
import { workloadPath } from '../../core/workload.ts';
import type { Findings } from '../../storage/findings.ts';
import type { Manifest } from '../../storage/manifest.ts';
import { dueRepeats } from '../channels/repeat.ts';
import { type Job, type JobContext, workloadJob } from './job.ts';
import { notifyJob } from './notify.ts';

/** The work that findings need with no new data: unsent messages, mutes that have ended, and agents gone silent. */
export function followUps(context: JobContext, documents: readonly Findings[], manifests: readonly Manifest[]): Job[] {
  const nowMs = context.runtime.now();
  const byPath = new Map(manifests.map((manifest) => [workloadPath(manifest), manifest]));
  const hasFallenSilent = (document: Findings): boolean =>
    document.findings.some((finding) => isOpen(finding) && !finding.diagnosis.staleSince) &&
    nowMs - mostOf(byPath.get(workloadPath(document))?.instances ?? [], lastHeardMsOf) >
      LEAST_SILENCE_MS + LONGEST_WAIT_MS;
  const isDue = (document: Findings): boolean =>
    document.isJudgementDue ||
    document.mutes.some(({ until }) => Date.parse(until) <= nowMs) ||
    hasFallenSilent(document);
  const hasMessages = (ofTenant: Findings[]): boolean =>
    ofTenant.some(({ outbox }) => outbox.length > 0) || dueRepeats(context, ofTenant).length > 0;
  return [
    ...[...groupBy(documents, ({ tenant }) => tenant)].flatMap(([tenant, all]) =>
      hasMessages(all) ? notifyJob(tenant) : [],
    ),
    ...documents.filter(isDue).map((ref) => ({ ...workloadJob('detect', ref), isForced: true })),
  ];
}
