import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { unpackTar } from 'modern-tar';
import { expect, onTestFinished } from 'vitest';
import { folderOf } from './files.ts';
import { ROOT, scratchFolder } from './processes.ts';
import { serve, tidemark } from './tidemark.ts';
import { startWebhook } from './webhook.ts';

/** The first block of code in a page of the docs, with some of its words changed. */
export function recipeIn(page, changes) {
  let [, recipe] = /```\w+\n(.*?)\n```/s.exec(readFileSync(join(ROOT, 'docs', page), 'utf8'));
  expect(recipe.split('\n').length).toBeLessThan(10);
  for (const [from, to] of Object.entries(changes)) {
    expect(recipe).toContain(from);
    recipe = recipe.replaceAll(from, to);
  }
  return recipe;
}

/** Lets `run(url, workload)` send to a real service for each workload at once. Gives the outcome of each. */
export async function outcomesOf(workloads, run) {
  const slack = await startWebhook();
  const env = { TIDEMARK_STORE: scratchFolder(), TIDEMARK_SLACK_WEBHOOK_URL: slack.url };
  const service = await serve(env);
  onTestFinished(async () => {
    await service.stop();
    slack.stop();
  });
  await Promise.all(workloads.map((workload) => run(service.url, workload)));
  await service.stored();
  const leaksOf = async (workload) => {
    const selector = { workload, sampleType: 'inuse_space', step: 'raw', from: 'now-1h' };
    const { series } = await service.get('/v1/series', selector);
    // Silence means something only if there were profiles enough to judge.
    expect(series.flatMap(({ points }) => points).length, workload).toBeGreaterThan(12);
    const { regressions } = await service.get('/v1/regressions', { workload, from: 'now-1h', to: 'now+1m' });
    return regressions.filter(({ verdict }) => verdict === 'leak');
  };
  const leaks = await Promise.all(workloads.map(leaksOf));
  await service.stop();
  expect(await tidemark(['drain'], env)).toMatchObject({ code: 0 });
  const messagesOf = (workload) =>
    slack.messages.filter(({ json }) => json.text.includes(workload)).map(({ body }) => body);
  return Object.fromEntries(
    workloads.map((workload, at) => [workload, { leaks: leaks[at], messages: messagesOf(workload) }]),
  );
}

/** The number of the line that a test program marks as its leak. */
export const leakingLineOf = (program) =>
  readFileSync(program, 'utf8')
    .split('\n')
    .findIndex((line) => line.endsWith('The leak.')) + 1;

/** What `tidemark analyze` finds in one process's profiles, had they come two minutes apart. */
export async function analyzeSlowly(profiles, flags = []) {
  const files = profiles.map((profile, index) => [`heap-${1_790_000_000 + 120 * index}`, profile]);
  const { stdout } = await tidemark(['analyze', folderOf(Object.fromEntries(files)), '--json', ...flags]);
  return JSON.parse(stdout);
}

/** The files of a recording, in the order in which they were packed. */
export async function recording(name) {
  const members = await unpackTar(gunzipSync(readFileSync(join(ROOT, 'test/fixtures', name))));
  return members.map(({ data }) => Buffer.from(data));
}
