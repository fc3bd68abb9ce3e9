import { expect, onTestFinished, vi } from 'vitest';
import { buildApp } from '../../api/app.ts';
import { Metrics } from '../../api/common/metrics.ts';
import { Intake } from '../../api/intake/intake.ts';
import { readSettings } from '../../core/settings/settings.ts';
import { nodePlatform } from '../../storage/node-platform.ts';
import { DirectoryStore } from '../../storage/objects/directory-store.ts';
import { Storage } from '../../storage/storage.ts';
import { drain } from '../../workers/drain.ts';
import { jobContext } from '../../workers/jobs/run.ts';
import { CLI, launchService } from './command.ts';
import { run, scratchFolder } from './processes.ts';

/** A value may be a list, which repeats the parameter. */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value]));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** `send(path, init)` resolves to a Response. */
function clientOver(send) {
  const client = {
    send,
    /** The JSON of a reply that must succeed. */
    async get(path, query) {
      const reply = await send(withQuery(path, query));
      const body = await reply.json();
      expect(reply.status, JSON.stringify(body)).toBe(200);
      return body;
    },
    post: (query, body, headers) => send(withQuery('/v1/profiles', query), { method: 'POST', body, headers }),
    /** Sends `{ query, body }` uploads that must be taken, and returns their ids. */
    upload: (...uploads) =>
      Promise.all(
        uploads.flat().map(async ({ query, body }) => {
          const reply = await client.post(query, body);
          const answer = await reply.json();
          expect(reply.status, JSON.stringify(answer)).toBe(202);
          return answer.id;
        }),
      ),
  };
  return client;
}

export function clientOf(url, token?) {
  const authorization = token ? { authorization: `Bearer ${token}` } : {};
  const client = clientOver((path, init) =>
    fetch(url + path, { ...init, headers: { ...authorization, ...init?.headers } }),
  );
  // Unlike expect.poll, this works in a hook.
  const stored = () => vi.waitUntil(async () => (await client.get('/v1/status')).pendingUploads === 0, 60_000);
  return { ...client, url, stored };
}

/** Runs the built command to its end. */
export const tidemark = (args, env = {}, options = {}) => run(process.execPath, [CLI, ...args], { env, ...options });

/** `tidemark serve` as a real process on a free port, by default with a new directory store. */
export async function serve(env = {}, args = [], token?) {
  const { server, url } = await launchService(args, { env: { TIDEMARK_STORE: scratchFolder(), ...env } });
  return { ...clientOf(url, token), server, stop: server.stop };
}

/** The real application and job handlers in this process, with no port and no timer: jobs run on `drain()`. */
export async function inProcess(env = {}, { wrapStore = (store) => store, onRead = undefined } = {}) {
  const settings = readSettings({ TIDEMARK_STORE: scratchFolder(), TIDEMARK_LOG_LEVEL: 'silent', ...env });
  const clock = { aheadMs: 0 };
  const metrics = new Metrics();
  const platform = { ...nodePlatform(settings, metrics.count), now: () => Date.now() + clock.aheadMs };
  const open = () => new Storage(wrapStore(new DirectoryStore(settings.store)), platform, settings.retentionDays);
  const storage = open();
  await storage.check();
  const app = await buildApp({
    settings,
    storage,
    platform,
    metrics,
    role: 'api',
    onRead,
    intake: new Intake(storage, settings, { segmentIntervalMs: 0 }),
  });
  await app.ready();
  const jobs = jobContext(open(), settings);
  const client = clientOver(async (url, { method, body, headers } = {}) => {
    const reply = await app.inject({
      url,
      method,
      headers,
      payload: body instanceof Uint8Array ? Buffer.from(body) : body,
    });
    return new Response(reply.rawPayload.length > 0 ? reply.rawPayload : null, {
      status: reply.statusCode,
      headers: reply.headers,
    });
  });
  return {
    ...client,
    app,
    settings,
    storage,
    jobs,
    clock,
    /** Moves the clock on first, so that no backfill has to be waited out. */
    async drain({ upkeep = false } = {}) {
      clock.aheadMs += 6000;
      expect(await drain(jobs, { upkeep })).toEqual([]);
    },
  };
}

/** `inProcess`, but reached through a port until the test ends. */
export async function listening(...args) {
  const service = await inProcess(...args);
  const url = await service.app.listen({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => {
    service.app.server.closeAllConnections();
    return service.app.close();
  });
  return { ...service, ...clientOf(url) };
}
