import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../core/errors.ts';
import type { RegressionList } from '../../core/model/assessment.ts';
import { count } from '../../core/model/phrases.ts';
import { durationMsOf } from '../../core/parameters.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { SECOND_MS } from '../../core/time.ts';
import { ServiceClient } from './client.ts';
import { exitCodeOf, reportOf } from './report.ts';

const POLL_MS = 500;
/** The process that took an upload and the one that gives its age may disagree on the time. */
const CLOCK_SKEW_MS = 2000;

interface Status {
  pendingUploads: number;
  oldestPendingSeconds?: number;
}

export interface CheckOptions {
  workload: string;
  label?: string[];
  from?: string;
  to?: string;
  wait: string;
  json?: boolean;
  explain?: boolean;
}

/** Prints the service's verdict, and resolves to the exit code. */
export async function check(settings: Settings, options: CheckOptions): Promise<number> {
  const client = new ServiceClient(settings);
  const { workload, label, from, to, wait, json } = options;
  const waitMs = durationMsOf(wait);
  if (waitMs === undefined) {
    throw new Refusal('invalid', `--wait is not a duration: ${JSON.stringify(wait)}. Write it as in 90s or 5m.`);
  }
  await awaitStored(client, waitMs, workload);
  const explain = options.explain ? 'true' : undefined;
  const verdict = await client.get<RegressionList>('/v1/regressions', { workload, label, from, to, explain });
  console.log(json ? JSON.stringify(verdict, null, 2) : reportOf(verdict).join('\n\n'));
  return exitCodeOf(verdict);
}

/**
 * Waits for the uploads that came before the call, and not for later ones: a service with many agents always has some
 * pending. After `waitMs` it warns and returns, so that a backlog ends in a verdict and not in an error.
 */
export async function awaitStored(client: ServiceClient, waitMs: number, workload?: string): Promise<void> {
  const startMs = performance.now();
  for (; ; await sleep(POLL_MS)) {
    const waitedMs = performance.now() - startMs;
    const { pendingUploads, oldestPendingSeconds } = await client.get<Status>('/v1/status', { workload });
    if (oldestPendingSeconds === undefined || oldestPendingSeconds * SECOND_MS + CLOCK_SKEW_MS < waitedMs) return;
    if (waitedMs < waitMs) continue;
    console.error(`The verdict leaves out ${count(pendingUploads, 'upload')} that the service has yet to store.`);
    return;
  }
}
