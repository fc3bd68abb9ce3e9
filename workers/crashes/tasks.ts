import type { Upload } from '../../core/upload.ts';
import type { WorkloadRef } from '../../core/workload.ts';
import type { GuardedJob } from '../../storage/attempts.ts';
import { commitUploads } from '../jobs/commit.ts';
import { compact } from '../jobs/compact.ts';
import { detect } from '../jobs/detect.ts';
import type { JobContext } from '../jobs/job.ts';
import { tidy } from '../jobs/tidy.ts';

const WORK = {
  aggregate: (context: JobContext, { uploads }: { uploads: Upload[] }) => commitUploads(context, uploads),
  detect,
  compact,
  tidy,
} satisfies Record<GuardedJob['kind'], unknown>;

type Kind = keyof typeof WORK;

/** Work on one workload's data, as plain values, so that another process can do it. */
export type Task<Of extends Kind = Kind> = WorkloadRef & { kind: Of; uploads?: Upload[] };
export type ResultOf<Of extends Kind> = Awaited<ReturnType<(typeof WORK)[Of]>>;

export function perform<Of extends Kind>(context: JobContext, task: Task<Of>): Promise<ResultOf<Of>> {
  return (WORK[task.kind] as (context: JobContext, task: Task) => Promise<unknown>)(context, task) as Promise<
    ResultOf<Of>
  >;
}

/** Throws `SetAside` for a task that is known to kill its worker. */
export const performGuarded = <Of extends Kind>(context: JobContext, task: Task<Of>): Promise<ResultOf<Of>> =>
  context.guard?.run(task, () => perform(context, task)) ?? perform(context, task);

/** `commitUploads`, unless storing this workload's uploads is set aside. */
export function commitGuarded(context: JobContext, uploads: Upload[]): Promise<ResultOf<'aggregate'>> {
  const [{ tenant, workload }] = uploads;
  return performGuarded(context, { kind: 'aggregate', tenant, workload, uploads });
}
