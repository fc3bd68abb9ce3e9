import type { AddressInfo } from 'node:net';
import { warnOfHiddenTenants } from '../../api/access/hidden-tenants.ts';
import { buildApp } from '../../api/app.ts';
import { closeApp } from '../../api/bare-app.ts';
import { openContext } from '../../api/open-context.ts';
import { Refusal } from '../../core/common/errors.ts';
import { SECOND_MS } from '../../core/common/time.ts';
import { flushMsOf, isS3, listenHostOf, publicUrlOf, type Settings } from '../../core/settings/settings.ts';
import type { Upload } from '../../core/upload/upload.ts';
import type { Pacing } from '../../storage/inbox-writer.ts';
import type { Storage } from '../../storage/storage.ts';
import { startWorkerThread } from '../../workers/start-thread.ts';
import type { RunningWorker } from '../../workers/worker.ts';
import { leaveRoomForGarbage } from './heap-room.ts';
import { LONGEST_HOLD_MS, mayHoldUploads, RoundTimer } from './round-timer.ts';
import { wakeWhenWorthwhile } from './waker.ts';

const S3_PACING: Pacing = { segmentIntervalMs: SECOND_MS };
/** A write with its two fsyncs costs more CPU than reading a small profile. */
const DIRECTORY_PACING: Pacing = { segmentIntervalMs: 10, gatheringMs: 500 };

export type Role = 'all' | 'api' | 'worker';

export interface Service {
  /** Absent for a worker that was given no port. */
  url?: string;
  /** Answers the requests and finishes the jobs that are in flight. */
  close(): Promise<void>;
}

export interface ServiceOptions {
  role: Role;
  /** A worker has only its health and metrics to serve, so it need not take a port. */
  listens: boolean;
}

export async function startService(given: Settings, { role, listens }: ServiceOptions): Promise<Service> {
  let jobs: RunningWorker | undefined;
  const settings = { ...given };
  const onThreadHeap = leaveRoomForGarbage();
  const pacing = isS3(settings) ? S3_PACING : DIRECTORY_PACING;
  const wake = (): void => jobs?.wake();
  const timer = role === 'all' && mayHoldUploads(settings) ? new RoundTimer(wake, flushMsOf(settings)) : undefined;
  const longestWaitMs = timer ? LONGEST_HOLD_MS : flushMsOf(settings);
  const wakeEarly = wakeWhenWorthwhile(wake, settings, { burstGapMs: pacing.segmentIntervalMs + 250, longestWaitMs });
  const onWritten = (uploads: Upload[]): void => {
    timer?.noteUploads(uploads.length);
    wakeEarly(uploads);
  };
  const context = await openContext(settings, { ...pacing, onWritten });
  const { storage } = context;
  const app = await buildApp({
    ...context,
    role: role === 'worker' ? 'worker' : 'api',
    onRead: () => timer?.noteRead(),
  });
  const { isNew } = await storage.check();
  if (isNew) storage.platform.log.info({ store: settings.store }, 'found no store, and made a new one');
  if (role !== 'worker') await warnOfHiddenTenants(context);
  if (listens) {
    await app.listen({ host: listenHostOf(settings), port: settings.port }).catch((error: NodeJS.ErrnoException) => {
      if (error.syscall !== 'listen' && error.syscall !== 'getaddrinfo') throw error;
      const cause = `Cannot listen on ${settings.host}:${settings.port} (${error.code}).`;
      throw new Refusal('invalid', `${cause} Change TIDEMARK_HOST or TIDEMARK_PORT.`);
    });
    settings.port = (app.server.address() as AddressInfo).port;
  }
  jobs = await startJobs(role, { ...settings, flushSeconds: longestWaitMs / SECOND_MS }, storage, onThreadHeap);
  return {
    url: listens ? publicUrlOf({ ...settings, publicUrl: undefined }) : undefined,
    async close() {
      timer?.stop();
      await closeApp(app);
      await jobs?.close();
      storage.store.close();
    },
  };
}

async function startJobs(
  role: Role,
  settings: Settings,
  storage: Storage,
  onThreadHeap: (usedBytes: number) => void,
): Promise<RunningWorker | undefined> {
  if (role === 'all') return startWorkerThread(settings, storage.platform, onThreadHeap);
  if (role === 'worker') {
    const [{ startWorker }, { guardedContext }] = await Promise.all([
      import('../../workers/worker.ts'),
      import('../../workers/jobs/run.ts'),
    ]);
    return startWorker(guardedContext(storage, settings));
  }
  if (!settings.redisUrl) return undefined;
  const { RedisQueue } = await import('../../workers/queue/redis-queue.ts');
  const queue = new RedisQueue(settings.redisUrl, settings, storage.platform.log);
  return { wake: () => void queue.add({ kind: 'plan' }), close: () => queue.close() };
}
