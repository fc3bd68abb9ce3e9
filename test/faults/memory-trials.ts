import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import pMap from 'p-map';
import { LIMITS, MIB } from '../../core/common/limits.ts';
import { DAY_MS, MINUTE_MS } from '../../core/common/time.ts';
import { FILE_LIMITS } from '../../core/formats/common/limits.ts';
import { QUERY_LIMITS } from '../../core/query/limits.ts';
import { ROOT, scratchFolder } from '../support/processes.ts';
import { heapUploads, LEAK_SITE, pprofOf } from '../support/profiles.ts';
import { generatedAt, heapOf, largePprof, rowsWith } from './large-profiles.ts';
import { writeGeneratedNames, writeWorkload } from './large-stores.ts';
import { eventually, startRole } from './roles.ts';

const CAP_MIB = 512;
const STARTED_MS = Date.now();
/** The heap that Node gives itself in a container of that size, and the limit that it then reports. */
const AS_IN_A_CONTAINER = [
  '--max-old-space-size=256',
  '--max-semi-space-size=1',
  `--import=data:text/javascript,process.constrainedMemory=()=>${CAP_MIB * MIB}`,
].join(' ');
const [{ body: SMALL }] = heapUploads({ workload: 'any', count: 1 });

const zipped = (shape) => gzipSync(largePprof(shape), { level: 1 });
const ofSamples = (samples) => zipped({ samples, functions: 1001, stackOf: (n) => [n % 1000, Math.floor(n / 1000)] });
const ofFunctions = (functions) => zipped({ samples: functions, functions, stackOf: (n) => [n] });
/** No two stacks share a root, so every frame is a node of its own. */
const ofStacks = (samples, depth) =>
  zipped({ samples, functions: samples, stackOf: (n) => Array.from({ length: depth }, () => n) });
/** About the size of a large Go server's. */
const realistic = () =>
  zipped({
    samples: 10_000,
    functions: 6000,
    nameLength: 60,
    stackOf: (n) => Array.from({ length: 20 }, (_, up) => ((n >> up) * 2654435761 + up) % 6000),
  });

const minutesAgo = (minutes) => STARTED_MS - minutes * MINUTE_MS;

/** Asks every route that reads profiles, three at a time, and returns the workload's verdict. */
async function askAll(ask) {
  const selector = 'workload=w&sampleType=inuse_space&from=now-3d&to=now';
  const routes = ['series', 'top', 'flamegraph', 'diff', 'pprof', 'labels'];
  const paths = [
    'regressions?workload=w',
    'regressions?workload=w&from=now-3d&to=now',
    'workloads',
    `series?${selector}&function=main.serve`,
    ...routes.map((route) => `${route}?${selector}`),
  ];
  const [verdict] = await pMap(paths, (path) => ask(`/v1/${path}`), { concurrency: 3 });
  return JSON.parse(verdict);
}

const assertLeakFound = ({ regressions }) =>
  assert.deepEqual(
    regressions.map(({ verdict, callSite }) => [verdict, callSite.function]),
    [['leak', LEAK_SITE]],
  );

/** Processes of half an hour, twenty at a time, each with 2,000 addresses of its own. */
const ofAddresses =
  (processes) =>
  async (send, _url, { ask, stored }) => {
    const TICKS = 15;
    const processOf = (n) => Math.floor(n / TICKS);
    const bodyOf = (n) => {
      const stackOf = (call) => `0x7f${processOf(n)}000;0x7f${processOf(n)}a${call % 50};0x7f${processOf(n)}b${call}`;
      return heapOf(rowsWith(2000, stackOf));
    };
    const time = (n) => minutesAgo(Math.floor((processes - processOf(n) + 19) / 20) * 30 - 2 * (n % TICKS));
    await send(processes * TICKS, 8, bodyOf, (n) => ({
      workload: 'w',
      instance: `pod-${processOf(n)}`,
      time: time(n),
    }));
    await stored();
    assert.deepEqual(JSON.parse(await ask('/v1/regressions?workload=w')).regressions, []);
  };

/**
 * Each is given `send(count, parallel, body or bodyOf, queryOf)`, the service's URL, and its `store` with `ask(path)`
 * and `stored()`.
 */
export const MEMORY_TRIALS = {
  async 'body size'(send) {
    const body = largePprof({ samples: 100, functions: 3900, nameLength: 4096, stackOf: (n) => [n] });
    await send(192, 64, body, (n) => ({ workload: `w${n % 8}` }));
    await send(16, 16, Buffer.alloc(4 * LIMITS.bodyBytes));
  },
  async 'unpacked size'(send) {
    await send(16, 16, zipped({ samples: 100, functions: 16_000, nameLength: 4096, stackOf: (n) => [n] }));
    await send(32, 32, gzipSync(Buffer.alloc(4 * LIMITS.unpackedBytes)));
  },
  async samples(send) {
    await send(8, 8, ofSamples(LIMITS.samples), (n) => ({ workload: `w${n % 4}` }));
    await send(2, 2, ofSamples(LIMITS.samples + 1));
  },
  async functions(send) {
    await send(4, 4, ofFunctions(LIMITS.symbols - 10), (n) => ({ workload: `w${n}` }));
    await send(2, 2, ofFunctions(LIMITS.symbols + 1));
  },
  async stacks(send) {
    const samples = Math.floor(LIMITS.stackNodes / LIMITS.stackDepth);
    await send(8, 8, ofStacks(samples, LIMITS.stackDepth), (n) => ({ workload: `w${n % 4}` }));
    await send(2, 2, ofStacks(4 * samples, LIMITS.stackDepth), () => ({ workload: 'many' }));
    await send(2, 2, ofStacks(1, LIMITS.stackDepth + 1));
  },
  async archives(send) {
    const zipOf = (count, bytes) =>
      zipSync(Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n}.pb`, bytes])), { level: 1 });
    await send(8, 8, zipOf(6, largePprof({ samples: 100, functions: 7000, nameLength: 4096, stackOf: (n) => [n] })));
    await send(2, 2, zipOf(FILE_LIMITS.archiveMembers + 1, SMALL));
    await send(2, 2, zipOf(1, zipOf(1, zipOf(1, zipOf(1, SMALL)))));
  },
  async labels(send) {
    const labels = (count, length) => (n) => [
      ['workload', 'w'],
      ...Array.from({ length: count }, (_, label) => ['label', `l${label}=${String(n).padEnd(length, 'x')}`]),
    ];
    await send(2000, 32, SMALL, labels(LIMITS.labels, 200));
    await send(1, 1, SMALL, labels(LIMITS.labels + 1, 1));
    await send(1, 1, SMALL, labels(1, LIMITS.labelValueLength + 1));
  },
  workloads: (send) => send(2100, 128, SMALL, (n) => ({ workload: `w${n}` })),
  instances: (send) => send(10_100, 128, SMALL, (n) => ({ workload: 'w', instance: `pod-${n}` })),
  backfill: (send) => send(3000, 128, realistic(), (n) => ({ workload: `w${n % 3}`, instance: `pod-${n % 5}` })),
  flood: (send) => send(30_000, 1000, SMALL),
  async queries(_send, _url, { store, ask }) {
    const days = 10;
    const instances = Math.floor(QUERY_LIMITS.selectedProfiles / (days * 24 * 60));
    await writeWorkload(store, 'w', { instances, days: days + 1 });
    const todayMs = Date.now() - (Date.now() % DAY_MS);
    const within = (dayCount) => `workload=w&from=${todayMs - dayCount * DAY_MS}&to=now`;
    const routes = ['series', 'top', 'flamegraph', 'pprof'].map((route) => `${route}?sampleType=inuse_space&`);
    await Promise.all([...routes, 'regressions?'].map((route) => ask(`/v1/${route}${within(days)}`)));
    await ask(`/v1/top?sampleType=inuse_space&${within(days + 1)}`);
  },
  async 'new names'(send, _url, { ask, stored }) {
    const count = 1080;
    const bodyOf = (tick) => heapOf(rowsWith(2000, generatedAt(tick), tick));
    await send(count, 4, bodyOf, (tick) => ({ workload: 'w', time: minutesAgo(count - tick) }));
    await stored();
    assertLeakFound(JSON.parse(await ask('/v1/regressions?workload=w')));
  },
  async 'stored names'(send, _url, { store, ask }) {
    await writeGeneratedNames(store, 'w', 720);
    // A profile that cannot show a leak, which has the worker judge at the same time.
    await send(1, 1, pprofOf(['samples/count'], { 'main.main': 1 }));
    assertLeakFound(await askAll(ask));
  },
  addresses: ofAddresses(100),
  'twice the addresses': ofAddresses(200),
  async 'labelled fleet'(send, _url, { ask, stored }) {
    const labelsOf = (pod) => Array.from({ length: 7 }, (_, n) => ['label', `l${n}=${String(pod).padEnd(2000, 'x')}`]);
    await send(3 * 2000, 32, SMALL, (n) => [['workload', 'w'], ['instance', `pod-${n % 2000}`], ...labelsOf(n % 2000)]);
    await stored();
    await askAll(ask);
  },
  'long sample type': (send) => send(3, 3, (n) => pprofOf([`${String(n).repeat(20e6)}/bytes`], { 'main.main': 1 })),
  async brackets(send, _url, { ask, stored }) {
    const bodyOf = (tick) => heapOf(rowsWith(1, () => `main.f${'['.repeat(100_000)}`, tick));
    await send(60, 4, bodyOf, (tick) => ({ workload: 'w', time: minutesAgo(3 * (60 - tick)) }));
    await stored();
    assertLeakFound(await askAll(ask));
  },
  'damaged zstd': (send) =>
    send(2, 2, Buffer.concat([readFileSync(join(ROOT, 'test/fixtures/files/endless.zst')), Buffer.alloc(300_000)])),
  async 'slow clients'(send, url) {
    const sockets = [];
    for (let n = 0; n < 2000; n++) {
      const socket = connect(new URL(url).port, '127.0.0.1').on('error', () => {});
      const head = `POST /v1/profiles?workload=slow HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${MIB}\r\n\r\n`;
      await new Promise((resolve) => socket.write(head + 'x'.repeat(100_000), resolve));
      sockets.push(socket);
    }
    await send(100, 4, SMALL);
    for (const socket of sockets) socket.destroy();
  },
};

/** Sends another workload's profiles one after another until it is told to stop, and gives their longest waits. */
async function bystander(url, isOver) {
  const waits = { replyMs: 0, storedMs: 0, refused: 0 };
  while (!isOver()) {
    const sentMs = Date.now();
    const reply = await fetch(`${url}/v1/profiles?workload=bystander&time=${sentMs}`, { method: 'POST', body: SMALL });
    const { id } = await reply.json();
    waits.replyMs = Math.max(waits.replyMs, Date.now() - sentMs);
    if (!id) waits.refused++;
    do await sleep(1000);
    while (id && (await (await fetch(`${url}/v1/uploads/${id}`)).json()).status === 'pending');
    waits.storedMs = Math.max(waits.storedMs, Date.now() - sentMs);
  }
  return waits;
}

/** Runs one trial against an API and worker in one process, which must store what it took and stay under the cap. */
export async function tryCapped(name) {
  const env = { TIDEMARK_STORE: scratchFolder(), TIDEMARK_FLUSH_SECONDS: '', NODE_OPTIONS: AS_IN_A_CONTAINER };
  const { url, server } = await startRole('all', env);
  const readProcess = (file) => readFileSync(`/proc/${server.child.pid}/${file}`, 'utf8');
  const replies = {};
  let timeMs = Date.now() - 12 * 3_600_000;
  const ask = async (path, init) => {
    const reply = await fetch(url + path, init);
    const text = await reply.text();
    const [limit = ''] = /limit of [\d,]+/.exec(text) ?? [];
    const outcome = `${reply.status} ${limit}`.trim();
    replies[outcome] = (replies[outcome] ?? 0) + 1;
    return text;
  };
  const send = (count, parallel, body, queryOf = () => ({ workload: 'w' })) => {
    const sendOne = (n) => {
      timeMs += 1000;
      const query = new URLSearchParams(queryOf(n));
      if (!query.has('time')) query.set('time', String(timeMs));
      return ask(`/v1/profiles?${query}`, { method: 'POST', body: typeof body === 'function' ? body(n) : body });
    };
    return pMap(Array(count).keys(), sendOne, { concurrency: parallel });
  };
  const status = async () => (await fetch(`${url}/v1/status`)).json();
  // The bystander has one upload on its way at a time.
  const stored = (others = 1) =>
    eventually('no upload is pending', async () => (await status()).pendingUploads <= others);
  let isOver = false;
  const trial = async () => {
    try {
      await MEMORY_TRIALS[name](send, url, { store: env.TIDEMARK_STORE, ask, stored });
      await stored();
    } finally {
      isOver = true;
    }
  };
  try {
    const [others] = await Promise.all([bystander(url, () => isOver), trial()]);
    await stored(0);
    const cpuTicks = () =>
      readProcess('stat')
        .split(' ')
        .slice(13, 15)
        .reduce((sum, ticks) => sum + Number(ticks), 0);
    await eventually('detection and compaction are done', async () => {
      const before = cpuTicks();
      await sleep(2000);
      return cpuTicks() - before < 3;
    });
    const peakMib = Math.round(/VmHWM:\s+(\d+)/.exec(readProcess('status'))[1] / 1024);
    const result = {
      peakMib,
      cpuSeconds: cpuTicks() / 100,
      others,
      replies,
      rejected: (await status()).rejectedUploads,
    };
    assert.ok(peakMib < CAP_MIB && !server.stderr.includes('"level":"error"'), JSON.stringify(result));
    return result;
  } catch (error) {
    throw new Error(`${error.message} ${error.cause?.code ?? ''}\n${server.stderr.slice(-600)}`, { cause: error });
  } finally {
    await server.stop('SIGKILL');
    rmSync(env.TIDEMARK_STORE, { recursive: true });
  }
}
