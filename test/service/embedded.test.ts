import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../support/processes.ts';
import { heapUploads, LEAK_SITE } from '../support/profiles.ts';
import { serve, tidemark } from '../support/tidemark.ts';
import { startWebhook } from '../support/webhook.ts';

async function started(...args) {
  const service = await serve(...args);
  onTestFinished(() => service.stop());
  return service;
}

async function slackStandIn() {
  const slack = await startWebhook();
  onTestFinished(slack.stop);
  return slack;
}

test('one process finds a leak, tells Slack once, and does not repeat it after a restart', async () => {
  const slack = await slackStandIn();
  const env = {
    TIDEMARK_STORE: scratchFolder(),
    TIDEMARK_SLACK_WEBHOOK_URL: slack.url,
    TIDEMARK_SLACK_SUSPECTED: 'true',
  };
  const service = await started(env);
  const leaking = heapUploads({ workload: 'orders' });
  await service.upload(leaking.slice(0, -1), heapUploads({ workload: 'calm', leaks: false }));
  await expect.poll(() => slack.messages.length).toBe(1);

  const { regressions } = await service.get('/v1/regressions');
  expect(regressions).toMatchObject([{ workload: 'orders', verdict: 'leak', callSite: { function: LEAK_SITE } }]);
  for (const fact of ['orders', 'remember', 'pod-0', 'MiB', `${service.url}/#/findings/${regressions[0].id}`]) {
    expect(slack.messages[0].body).toContain(fact);
  }
  expect(await service.stop()).toBe(0);

  const restarted = await started(env);
  await restarted.upload(leaking.at(-1));
  await restarted.stop();
  expect((await tidemark(['drain'], env)).code).toBe(0);
  expect(slack.messages).toHaveLength(1);
});

test('an API with no worker keeps uploads pending until a drain', async () => {
  const env = { TIDEMARK_STORE: scratchFolder() };
  const api = await started(env, ['--role', 'api']);
  const [id] = await api.upload(heapUploads({ workload: 'orders', count: 1 }));
  expect(await api.get(`/v1/uploads/${id}`)).toEqual({ id, status: 'pending' });
  expect((await tidemark(['drain'], env)).code).toBe(0);
  expect(await api.get(`/v1/uploads/${id}`)).toEqual({ id, status: 'stored' });
});

test('SIGTERM under load loses no acknowledged upload', async () => {
  const env = { TIDEMARK_STORE: scratchFolder() };
  const service = await started(env);
  const replies = heapUploads({ workload: 'orders', count: 200 }).map(({ query, body }) =>
    service.post(query, body).then(
      async (reply) => (await reply.json()).id,
      () => undefined,
    ),
  );
  await Promise.race(replies);
  expect(await service.stop()).toBe(0);
  const acknowledged = (await Promise.all(replies)).filter(Boolean);
  expect(acknowledged.length).toBeGreaterThan(0);

  const restarted = await started(env);
  await restarted.stored();
  for (const id of acknowledged) expect((await restarted.get(`/v1/uploads/${id}`)).status).toBe('stored');
});

test.each([
  ['TIDEMARK_PROT', '4040'],
  ['TIDEMARK_PORT', 'http'],
  ['TIDEMARK_FLUSH_SECONDS', '5m'],
  ['TIDEMARK_STORE', 'gs://bucket'],
  ['TIDEMARK_REDIS_URL', 'localhost:6379'],
])('%s=%s stops the start with its name', async (name, value) => {
  const { code, stderr } = await tidemark(['serve'], { [name]: value });
  expect(code).toBe(2);
  expect(stderr).toMatch(new RegExp(`^tidemark: ${name} `));
});
