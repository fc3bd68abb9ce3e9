import type { Context } from 'aws-lambda';
import { readSettings } from '../core/settings/settings.ts';
import { mostOf } from '../core/statistics.ts';
import { SECOND_MS } from '../core/time.ts';
import type { Inbox } from '../storage/inbox.ts';
import { fromSecretSettings } from '../storage/secret-settings.ts';
import { openStorage } from '../storage/storage.ts';
import { systemRuntime } from '../storage/system-runtime.ts';
import { drain } from './drain.ts';
import { guardedContext } from './jobs/run.ts';
import { UPKEEP_MS } from './worker.ts';

/** No job starts later than this, so that a run seldom puts off the next. */
const WORKING_MS = 50 * SECOND_MS;

const workerFor = fromSecretSettings(async (environment) => {
  const settings = readSettings(environment);
  const storage = await openStorage(settings, systemRuntime(settings));
  await storage.check();
  return { context: guardedContext(storage, settings), lastUpkeepMs: 0 };
});

/** The scheduled function: `tidemark drain` under a deadline. An idle run costs one listing. */
export async function handler(_event: unknown, invocation: Pick<Context, 'getRemainingTimeInMillis'>): Promise<void> {
  // The other half of the time is for the jobs in flight.
  const workingMs = Math.floor(Math.min(WORKING_MS, invocation.getRemainingTimeInMillis() / 2));
  const signal = workingMs > 0 ? AbortSignal.timeout(workingMs) : AbortSignal.abort();
  const worker = await workerFor(undefined);
  const startMs = Date.now();
  const upkeep = startMs - worker.lastUpkeepMs >= UPKEEP_MS;
  const errors = await drain(worker.context, { upkeep, signal });
  if (upkeep && !signal.aborted) worker.lastUpkeepMs = startMs;
  reportLag(await lagMsOf(worker.context.storage.inbox, signal.aborted || errors.length > 0));
  if (errors.length > 0) throw new Error(`${errors.length} jobs failed. The first: ${errors[0]}`);
}

/** A run that has finished leaves only the uploads that wait, whose segments are rewritten and so look young. */
async function lagMsOf(inbox: Inbox, isUnfinished: boolean): Promise<number> {
  const [oldest] = isUnfinished ? await inbox.segments() : [];
  if (oldest) return Date.now() - oldest.modifiedMs;
  return inbox.hasWaiting ? mostOf(await inbox.pending(), ({ receivedMs }) => Date.now() - receivedMs) : 0;
}

/** For the stack's alarm, which reads it from the log. */
function reportLag(lagMs: number): void {
  process.stdout.write(`${JSON.stringify({ lagSeconds: Math.max(0, Math.round(lagMs / SECOND_MS)) })}\n`);
}
