import { Refusal } from '../../core/errors.ts';
import { rfc3339 } from '../../core/time.ts';
import type { WorkloadRef } from '../../core/workload.ts';
import { attemptsKey, readAttempts, type SetAsideJob } from '../../storage/attempts.ts';
import type { Tally } from '../../storage/refusals.ts';
import type { Storage } from '../../storage/storage.ts';
import type { WorkloadHealth } from '../schemas/workloads.ts';
import type { WorkloadFailures } from './failures.ts';

const EFFECTS: Record<SetAsideJob['kind'], string> = {
  aggregate: 'Its new uploads wait, since storing them',
  detect: 'It is not being judged, since judging it',
  compact: 'Its blocks are not being merged, since merging them',
  tidy: 'Its old data is not being merged or expired, since doing so',
};

const noticeOf = ({ kind, setAside }: SetAsideJob): string =>
  `${EFFECTS[kind]} keeps killing the worker (${setAside.cause}). It is tried again each hour, or after tidemark repair.`;

/** A request that judges runs the same code as the job, and would kill the API as it does the worker. */
export async function refuseIfJudgingKills({ store }: Storage, { tenant, workload }: WorkloadRef): Promise<void> {
  const job = await readAttempts(store, attemptsKey({ kind: 'detect', tenant, workload }));
  if (!job?.setAside) return;
  const notice = noticeOf({ ...job, setAside: job.setAside });
  throw new Refusal('overloaded', `The workload ${JSON.stringify(workload)} is set aside. ${notice}`);
}

const replyOf = (tally: Tally | undefined): WorkloadHealth['refusedUploads'] =>
  tally && { count: tally.count, lastAt: rfc3339(Math.floor(tally.lastMs)), lastReason: tally.reason };

export const healthOf = (name: string, failures: WorkloadFailures | undefined): WorkloadHealth => ({
  name,
  notices: failures?.setAside.map(noticeOf) ?? [],
  refusedUploads: replyOf(failures?.refused),
  rejectedUploads: replyOf(failures?.rejected),
});
