import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { sumOf } from '../../core/common/statistics.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../core/common/time.ts';
import { unpack } from '../../core/formats/common/unpack.ts';
import { pushesOf, sendAll, sendJoined, sendOnTime } from '../load.ts';
import { type Recording, stamped } from '../recording.ts';
import { cpuMs, figure, median, printTable, ratio, repeated, spread } from '../stats.ts';
import { newFolder } from '../systems/server.ts';
import type { Query, System } from '../systems/system.ts';
import { type Bench, meanBytesOf, requireSameTotals, type Scenario } from './scenario.ts';

const IDLE_SAMPLE_MS = 3000;
/** Pyroscope's first level of compaction waits up to 36 s for a batch, and its workers poll every 5 s. */
const COMPACTION_WAIT_MS = 42 * SECOND_MS;
const LIVE_STEP_MS = 15 * SECOND_MS;
const HISTORY = { ticks: 18, stepMs: 10 * MINUTE_MS };
const MEASURED_TICKS = 8;

interface Result {
  cpuMsEach: number;
  peakMb: number;
  total: number;
}

const isLarge = (recording: Recording): boolean => meanBytesOf(recording) > 120_000;

/** A backlog at full speed, to one service after the other. */
export const burst: Scenario = (bench) =>
  compare(bench, 'A backlog, sent at full speed', (recording) =>
    repeated(bench.systems.length, (index) => measureBacklog(bench, bench.systems[index], recording)),
  );

/** Agents at the Pyroscope SDKs' default interval, where each round and detection has few profiles to share its cost. */
export const live: Scenario = (bench) =>
  compare(bench, 'A live fleet of 300 instances, or 100 of large profiles, with three hours of history', (recording) =>
    measureLive(bench, recording),
  );

async function compare(
  { recordings, systems, runs }: Bench,
  title: string,
  measure: (recording: Recording) => Promise<Result[]>,
): Promise<void> {
  const rows: string[][] = [];
  for (const recording of recordings) {
    const turns = await repeated(runs, async () => {
      const results = await measure(recording);
      requireSameTotals(
        recording.name,
        results.map(({ total }) => total),
      );
      return results;
    });
    const cpu = systems.map((_, index) => turns.map((turn) => turn[index].cpuMsEach));
    const memory = systems.map((_, index) => turns.map((turn) => turn[index].peakMb));
    const { gunzipMs, sizeBytes } = await gunzipCost(recording);
    rows.push([
      `${recording.name}, ${figure(sizeBytes / 1000)} kB`,
      ...cpu.map(spread),
      ...cpu.slice(1).map((theirs) => ratio(theirs, cpu[0])),
      ratio(cpu[0], [gunzipMs]),
      ...memory.map((peaks) => figure(median(peaks))),
    ]);
  }
  const names = systems.map(({ name }) => name);
  const heads = [
    ...names.map((name) => `${name}, CPU ms each`),
    ...names.slice(1).map(() => 'Advantage'),
    'Against gunzip',
  ];
  printTable(title, ['Profiles', ...heads, ...names.map((name) => `${name}, peak MB`)], rows);
}

async function measureBacklog({ bucket }: Bench, system: System, recording: Recording): Promise<Result> {
  const folder = newFolder();
  const { url, server, stored, total } = await system.start(folder);
  // Both answer more slowly from a bucket, so it takes more senders to keep them busy.
  const senders = bucket ? 256 : undefined;
  const ticks = Math.min(240, ...recording.processes.map(({ length }) => length));
  const fleet = { instances: 3, ticks, stepMs: MINUTE_MS, endMs: Date.now() };
  // A service runs for weeks, so neither is measured while it starts or compiles.
  await sendAll(
    url,
    pushesOf(recording, { ...fleet, prefix: 'warm-up', workloads: isLarge(recording) ? 1 : 3 }),
    senders,
  );
  await stored();
  await sleep(10 * SECOND_MS);
  await server.quiet(2000);
  const beforeIdleMs = server.cpuMs();
  await sleep(IDLE_SAMPLE_MS);
  const idleShare = (server.cpuMs() - beforeIdleMs) / IDLE_SAMPLE_MS;

  const pushes = [...pushesOf(recording, { ...fleet, prefix: 'load', workloads: isLarge(recording) ? 4 : 8 })];
  const startCpuMs = server.cpuMs();
  await sendAll(url, pushes, senders);
  const sentMs = Date.now();
  await stored();
  await sleep(sentMs + COMPACTION_WAIT_MS - 6000 - Date.now());
  await server.quiet(6000);
  // Waiting for compaction is the benchmark's doing, so the cost of idling through it is taken off.
  const usedMs = server.cpuMs() - startCpuMs - Math.min(idleShare, 0.02) * (Date.now() - sentMs);
  const result = { cpuMsEach: usedMs / pushes.length, peakMb: server.memoryMb(), total: await total(allOf(recording)) };
  await server.stop('SIGKILL');
  rmSync(folder, { recursive: true });
  return result;
}

/** Side by side, and all the CPU of a stretch of the steady state, with nothing taken off. */
async function measureLive({ systems, warmUpMinutes }: Bench, recording: Recording): Promise<Result[]> {
  const folders = systems.map(newFolder);
  const running = await repeated(systems.length, (index) => systems[index].start(folders[index]));
  const urls = running.map(({ url }) => url);
  const warmUpTicks = Math.ceil((warmUpMinutes * MINUTE_MS) / LIVE_STEP_MS);
  const ticks = warmUpTicks + MEASURED_TICKS;
  const allTicks = HISTORY.ticks + ticks;
  const fleet = { prefix: 'load', workloads: isLarge(recording) ? 5 : 15, instances: 20 };
  await sendJoined(
    urls,
    pushesOf(recording, { ...fleet, ...HISTORY, part: { ticksBefore: 0, allTicks }, endMs: Date.now() }),
  );
  await Promise.all(running.map(({ stored }) => stored()));

  const part = { ticksBefore: HISTORY.ticks, allTicks };
  const endMs = Date.now() + ticks * LIVE_STEP_MS;
  const sending = sendOnTime(urls, pushesOf(recording, { ...fleet, ticks, stepMs: LIVE_STEP_MS, part, endMs }));
  await sleep(warmUpTicks * LIVE_STEP_MS);
  const startCpuMs = running.map(({ server }) => server.cpuMs());
  await sleep(MEASURED_TICKS * LIVE_STEP_MS);
  const usedMs = running.map(({ server }, index) => server.cpuMs() - startCpuMs[index]);
  await sending;
  const profiles = fleet.workloads * fleet.instances * MEASURED_TICKS;
  return repeated(systems.length, async (index) => {
    const { server, stored, total } = running[index];
    await stored();
    const result = {
      cpuMsEach: usedMs[index] / profiles,
      peakMb: server.memoryMb(),
      total: await total(allOf(recording)),
    };
    await server.stop('SIGKILL');
    rmSync(folders[index], { recursive: true });
    return result;
  });
}

const allOf = ({ sampleType }: Recording): Query => ({
  workload: 'load-0',
  sampleType,
  fromMs: Date.now() - 6 * HOUR_MS,
  toMs: Date.now() + MINUTE_MS,
});

async function gunzipCost({ processes }: Recording): Promise<{ gunzipMs: number; sizeBytes: number }> {
  const files = processes.flat().map((file) => stamped(file, Date.now()));
  const times = await repeated(5, () => cpuMs(() => files.forEach((file) => void unpack(file))));
  return {
    gunzipMs: median(times) / files.length,
    sizeBytes: sumOf(files, ({ length }) => length) / files.length,
  };
}
