// The recipe of docs/node.md, with a real program and the real service. A short run is confirmed by nearing its limit.
import { expect, test } from 'vitest';
import { run } from '../support/processes.ts';
import { inProcess } from '../support/tidemark.ts';
import { startWebhook } from '../support/webhook.ts';
import { buildShop } from './shop.ts';

test.concurrent.for([
  ['heap', '', /shop is leaking memory.*limit 128 MiB.*auditQuote \(\S*quote\.ts:4\)/s],
  ['buffers', 'memory_limit=380MiB', /shop is leaking Buffers.*limit 380 MiB/s],
  // Twice V8's limit in Buffers kills nothing.
  ['buffers', '', undefined],
  ['healthy', 'memory_limit=380MiB', undefined],
])('a program in mode %s with labels "%s"', async ([mode, labels, message], { onTestFinished }) => {
  const webhook = await startWebhook();
  onTestFinished(webhook.stop);
  const service = await inProcess({ TIDEMARK_SLACK_WEBHOOK_URL: webhook.url });
  const url = await service.app.listen({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => service.app.close());
  const env = { TIDEMARK_URL: url, TIDEMARK_INTERVAL: '500ms', TIDEMARK_LABELS: labels };
  const args = ['--max-old-space-size=128', '--import', './tidemark.mjs', 'dist/server.js', mode, '3000'];
  expect(await run(process.execPath, args, { cwd: buildShop(), env })).toEqual({ code: 0, stdout: '', stderr: '' });
  await service.drain();
  service.clock.aheadMs += 60_000;
  await service.drain();
  const { regressions } = await service.get('/v1/regressions', { workload: 'shop' });
  expect(webhook.messages.map(({ body }) => body)).toEqual(message ? [expect.stringMatching(message)] : []);
  if (mode === 'heap') expect(regressions).toMatchObject([{ callSite: { file: 'src/routes/quote.ts', line: 4 } }]);
  if (mode === 'healthy') expect(regressions.filter(({ verdict }) => verdict === 'leak')).toEqual([]);
});
