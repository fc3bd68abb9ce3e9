import { MINUTE_MS } from '../core/common/time.ts';
import { isS3 } from '../core/settings/settings.ts';
import { BACKFILL_QUIET_MS } from './common/backfill.ts';
import { type Job, type JobContext, jobKey } from './common/job.ts';
import { runJob } from './jobs/run.ts';
import { LocalQueue } from './queue/local-queue.ts';
import { type Helpers, isBehind, spread } from './spread.ts';

/** After a drain that left nothing undone, a sweep finds only what time brings, such as the end of a mute. */
const QUIET_SWEEP_MS = 10 * MINUTE_MS;

/** When each context last swept, as long as its drains have left nothing undone since. */
const cleanSinceMs = new WeakMap<JobContext, number>();

export interface DrainOptions {
  /** Whether to expire, compact and clear leftovers too. */
  upkeep: boolean;
  /** No job starts once it is aborted. */
  signal?: AbortSignal;
  /** They take shares of each round while this worker is behind. */
  helpers?: Helpers;
  /** These and their followers are then all that is done. */
  only?: Job[];
}

/** Does the pending work in this process, and returns the errors of the jobs that failed. */
export async function drain(context: JobContext, { upkeep, signal, helpers, only }: DrainOptions): Promise<string[]> {
  const { platform, settings } = context;
  const errors: string[] = [];
  // Messages wait for others to share a digest, but no longer than their delay, nor once everything is judged.
  const gathered = new Map<string, Job>();
  let gathering: NodeJS.Timeout | undefined;
  const gather = (job: Job): void => {
    gathered.set(jobKey(job), job);
    gathering ??= setTimeout(sendGathered, job.delayMs);
  };
  const sendGathered = (): void => {
    clearTimeout(gathering);
    gathering = undefined;
    for (const job of gathered.values()) queue.add({ ...job, delayMs: 0 });
    gathered.clear();
  };
  let hasLeftWork = false;
  let lastRoundMs = platform.now();
  // A backfill that is just ending is worth a short wait. Longer ones are left to the next run.
  const isDueSoon = ({ delayMs = 0 }: Job): boolean =>
    delayMs === 0 || (delayMs <= BACKFILL_QUIET_MS && platform.now() < lastRoundMs + 2 * BACKFILL_QUIET_MS);
  const queue = new LocalQueue(async (job) => {
    const spreads = helpers && job.kind === 'aggregate' && isBehind(context, job);
    const { next, error } = await (spreads ? spread(context, job, helpers) : runJob(context, job));
    // A helper may have run out of time for the jobs that follow its share.
    if (spreads) hasLeftWork = true;
    if (error) errors.push(error);
    if (job.kind === 'aggregate') lastRoundMs = platform.now();
    for (const follower of error ? [] : next) {
      if (job.kind === 'detect' && follower.kind === 'notify') gather(follower);
      else if (isDueSoon(follower)) queue.add(follower);
      else hasLeftWork = true;
    }
  });
  const stop = (): void => void queue.close();
  const run = async (...jobs: Job[]): Promise<void> => {
    if (!signal?.aborted) for (const job of jobs) queue.add(job);
    await queue.idle();
    sendGathered();
    await queue.idle();
  };

  // Only S3 charges for the listings that skipping a sweep saves.
  const cleanMs = cleanSinceMs.get(context) ?? Number.NEGATIVE_INFINITY;
  const sweeps = !only && (upkeep || !isS3(settings) || Math.abs(platform.now() - cleanMs) >= QUIET_SWEEP_MS);
  cleanSinceMs.delete(context);
  context.follow = async (job) => queue.add(job);
  signal?.addEventListener('abort', stop);
  await run(...(only ?? [{ kind: 'plan' }]));
  if (sweeps) await run({ kind: 'sweep' });
  if (upkeep) await run({ kind: 'upkeep' });
  signal?.removeEventListener('abort', stop);
  context.follow = undefined;
  // All workers share one mark, which is left to the one that gave out the jobs and may yet die.
  if (!only) await context.guard?.rest();
  if (errors.length === 0 && !hasLeftWork && !signal?.aborted)
    cleanSinceMs.set(context, sweeps ? platform.now() : cleanMs);
  return errors;
}
