// The recipe of docs/java.md, with a real JVM.
import { describe, expect, onTestFinished, test } from 'vitest';
import { Scraper } from '../../cli/agent/scrape.ts';
import { launchForTest, startAgent } from '../support/agent.ts';
import { rowsOf } from '../support/files.ts';
import { serve } from '../support/tidemark.ts';
import { startWebhook } from '../support/webhook.ts';
import { JAVAC, LEAK, startShop } from './jvm.ts';

async function shopForTest(...args) {
  const shop = await startShop(...args);
  onTestFinished(() => shop.stop('SIGKILL'));
  return shop;
}

const scrape = (jvm, scraper = new Scraper({ intervalMs: 1, timeoutMs: 60_000 })) =>
  scraper.profiles({ workload: 'shop', source: { instance: 'a', labels: {} }, jvm, tracesHolders: false });

describe.skipIf(!JAVAC)('the agent beside a JVM', () => {
  test('brings one message for a leak, at its line, and none for the healthy twin', async () => {
    const slack = await startWebhook();
    const service = await serve({ TIDEMARK_SLACK_WEBHOOK_URL: slack.url });
    onTestFinished(() => Promise.all([service.stop(), slack.stop()]));
    await Promise.all(
      ['leaking', 'healthy'].map(async (mode) => {
        const shop = await shopForTest(mode, 700, 110, ['-Xmx128m', '-XX:+UseSerialGC', '-Xmn8m']);
        await startAgent(['--workload', mode, '--jvm', shop.pid, '--interval', '500ms'], { TIDEMARK_URL: service.url });
      }),
    );
    await expect.poll(() => slack.messages.length, { timeout: 100_000 }).toBe(1);
    const { regressions } = await service.get('/v1/regressions');
    expect(regressions).toMatchObject([{ workload: 'leaking', confidence: 'confirmed', callSite: LEAK }]);
    expect(slack.messages.map(({ body }) => body)).toEqual([expect.stringContaining('Shop.java:17')]);
    const { series } = await service.get('/v1/series', { workload: 'healthy', sampleType: 'inuse_space', step: 'raw' });
    expect(series[0].points.length).toBeGreaterThan(6);
    if (process.env.SHOW) console.log(JSON.stringify(slack.messages[0].json, null, 1));
  });

  test('finds it by its command line, sends classes where it has no samples, and rests after a pause', async () => {
    const name = `-Dname=shop-${process.pid}`;
    await shopForTest('healthy', 10, 100, ['-Xmx64m', '-XX:+UseZGC', name]);
    const scraper = new Scraper({ intervalMs: 60_000, timeoutMs: 60_000 });
    const [{ bytes, source }] = await scrape(name, scraper);
    expect(rowsOf(bytes).inuse_objects['com.example.shop.Shop$Page']).toBe(1500);
    expect(source).toMatchObject({ labels: { heap_limit: String(64 * 2 ** 20) }, session: expect.any(String) });
    expect(await scrape(name, scraper)).toEqual([]);
  });
});

test('a process that is no JVM gets no signal', async () => {
  const { child } = launchForTest('sleep', ['60']);
  expect(await scrape(String(child.pid))).toMatchObject([{ cause: expect.stringContaining('No JVM matches') }]);
  expect(child.signalCode).toBeNull();
});
