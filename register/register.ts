// `node --import tidemark/register app.js` sends the program's memory to Tidemark: see docs/node.md.
// People copy this file alone, so it imports nothing but Node.
//
// The program's thread only takes readings. A thread of this file maps and sends them, so that source maps and
// requests stay off the program's heap and event loop, and a request that hangs cannot keep it from exiting.
import cluster from 'node:cluster';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, statSync, writeSync } from 'node:fs';
import type { HeapProfiler, Runtime } from 'node:inspector';
import { createRequire, SourceMap } from 'node:module';
import { hostname, totalmem } from 'node:os';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { getHeapStatistics } from 'node:v8';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { gzipSync } from 'node:zlib';

const MIB = 1024 * 1024;
const SAMPLE_BYTES = 512 * 1024;
const USUAL_INTERVAL_MS = 60_000;
/** V8 collects garbage for each reading, so a large heap is read less often, to stay under this share of the time. */
const PAUSED_SHARE = 0.005;
const LOGGED_MS = 1000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const HELD_BYTES = 4 * MIB;
const HELD_UPLOADS = 120;
const REQUEST_MS = 20_000;
/** A parsed source map takes many times its size, so one may have only this share of the heap's limit. */
const MAP_SHARE = 1 / 16;
/** NODE_OPTIONS reaches these too, and they stay beside the program that they start. */
const LAUNCHERS = /^(npm|npx|yarn|pnpm|corepack|nodemon|pm2|tsx|cross-env)(-cli|-runtime|-[\d.]+)?(\.[cm]?js)?$/;
const SOCKETS = /^(TCPSocket|UDP|Pipe)Wrap$/;

const { env } = process;

interface Destination {
  /** With the parameters that hold for the whole process. */
  url: string;
  token?: string;
  /** Sources are named relative to it. */
  root: string;
}

interface Reading {
  timeMs: number;
  residentBytes: number;
  head: HeapProfiler.SamplingHeapProfileNode;
  process: { samplePeriodBytes: number; externalBytes: number; timers: number; sockets: number };
}

const warned = new Set<string>();

/** Once for each trouble, and past `process.stderr`, whose errors would reach the program. */
function warn(trouble: string, cause: unknown): void {
  if (warned.has(trouble)) return;
  warned.add(trouble);
  attempt(() => writeSync(2, `tidemark: ${trouble}: ${cause instanceof Error ? cause.message : cause}\n`));
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

// The program's thread

async function profile(): Promise<void> {
  const script = attempt(() => realpathSync(process.argv[1])) ?? process.argv[1] ?? 'node';
  if (LAUNCHERS.test(basename(process.argv[1] ?? ''))) return;
  if (script === fileURLToPath(import.meta.url)) throw new Error('load it with --import, and do not bundle it');
  const intervalMs = env.TIDEMARK_INTERVAL ? intervalMsOf(env.TIDEMARK_INTERVAL) : undefined;
  const destination = destinationOf(script);
  env.TIDEMARK_PARENT_PID = String(process.pid);

  // Some builds of Node have no inspector, and must still start.
  const inspector: typeof import('node:inspector/promises') = createRequire(import.meta.url)('node:inspector/promises');
  const session = new inspector.Session();
  session.connect();
  await session.post('HeapProfiler.startSampling', { samplingInterval: SAMPLE_BYTES });
  // While any session is open, V8 keeps the arguments of the last 1,000 calls of `console`, for a debugger to show.
  const forgetLogged = (): unknown =>
    inspector.url() ?? session.post('Runtime.discardConsoleEntries').catch((error) => warn('logs are kept', error));
  setInterval(forgetLogged, LOGGED_MS).unref();

  let sender: Worker | undefined;
  const read = async (): Promise<void> => {
    const startMs = performance.now();
    try {
      await forgetLogged();
      const { profile } = await session.post('HeapProfiler.getSamplingProfile');
      sender ??= startSender(destination);
      sender.postMessage(readingOf(profile.head));
    } catch (error) {
      warn('a profile was lost', error);
    }
    const pauseMs = performance.now() - startMs;
    readIn(intervalMs ?? Math.min(10 * USUAL_INTERVAL_MS, Math.max(USUAL_INTERVAL_MS, pauseMs / PAUSED_SHARE)));
  };
  // The program may replace the global with a fake.
  const { setTimeout } = globalThis;
  const readIn = (ms: number): unknown => setTimeout(read, ms).unref();
  readIn(intervalMs ?? USUAL_INTERVAL_MS);
}

function intervalMsOf(setting: string): number {
  const [, count, unit = 's'] = /^(\d+(?:\.\d+)?)(ms|s|m|h)?$/.exec(setting.trim()) ?? [];
  const ms = Number(count) * UNIT_MS[unit];
  if (ms >= 100 && ms <= UNIT_MS.h) return ms;
  throw new Error(`TIDEMARK_INTERVAL is "${setting}". Give a time from 100ms to 1h, such as 30s.`);
}

function destinationOf(script: string): Destination {
  const address = env.TIDEMARK_URL || 'http://127.0.0.1:4040';
  if (!/^https?:\/\//i.test(address)) throw new Error('TIDEMARK_URL must begin with http:// or https://.');
  const url = new URL('v1/profiles', address.endsWith('/') ? address : `${address}/`);
  const root = packageAround(script) ?? process.cwd();
  const { name, version } = attempt(() => JSON.parse(readFileSync(join(root, 'package.json'), 'utf8').trim())) ?? {};
  const [heapLimit, containerLimit] = [heapLimitBytes(), process.constrainedMemory() || Number.POSITIVE_INFINITY];
  const labels = {
    version: env.TIDEMARK_VERSION || env.DD_VERSION || env.K_REVISION || version,
    namespace: attempt(() => readFileSync('/var/run/secrets/kubernetes.io/serviceaccount/namespace', 'utf8').trim()),
    // V8's limit binds the heap alone, and the container's binds Buffers too, so the service needs both.
    heap_limit: heapLimit,
    memory_limit: containerLimit < totalmem() && containerLimit,
    ...Object.fromEntries((env.TIDEMARK_LABELS ?? '').split(',').map((pair) => pair.trim().split(/=(.*)/))),
  };
  url.search = new URLSearchParams([
    ['workload', env.TIDEMARK_WORKLOAD || env.OTEL_SERVICE_NAME || env.DD_SERVICE || name || basename(script)],
    ['instance', (env.TIDEMARK_INSTANCE || hostname()) + placeOnHost()],
    ['session', randomUUID()],
    ['memoryLimitBytes', String(Math.min(heapLimit, containerLimit))],
    ...Object.entries(labels).flatMap(([label, value]) => (value ? [['label', `${label}=${value}`]] : [])),
  ] as [string, string][]).toString();
  return { url: url.href, token: env.TIDEMARK_TOKEN?.trim(), root };
}

function packageAround(path: string): string | undefined {
  const folder = dirname(path);
  if (existsSync(join(folder, 'package.json'))) return folder.includes('node_modules') ? undefined : folder;
  return folder === path ? undefined : packageAround(folder);
}

/** A leak fills the old space. `heap_size_limit` adds the young one, which can be most of it under a low setting. */
function heapLimitBytes(): number {
  const flags = [env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const mebibytes = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1];
  return Number(mebibytes) * MIB || getHeapStatistics().heap_size_limit;
}

/** PM2's number passes to the process that replaces this one, which Node's own does not. */
function placeOnHost(): string {
  const worker = env.NODE_APP_INSTANCE ?? cluster.worker?.id;
  if (env.TIDEMARK_PARENT_PID && !cluster.isWorker) return `/pid-${process.pid}`;
  return worker === undefined ? '' : `/worker-${worker}`;
}

function startSender(tidemark: Destination): Worker {
  const options = { workerData: { tidemark }, execArgv: [], env: { ...env, NODE_OPTIONS: '' } };
  const sender = new Worker(new URL(import.meta.url), options);
  sender.on('error', (error) => warn('no more profiles are sent', error)).unref();
  return sender;
}

function readingOf(head: Reading['head']): Reading {
  const { rss, external } = process.memoryUsage();
  const resources = process.getActiveResourcesInfo();
  const timers = resources.filter((kind) => kind === 'Timeout').length;
  const sockets = resources.filter((kind) => SOCKETS.test(kind)).length;
  const counts = { samplePeriodBytes: SAMPLE_BYTES, externalBytes: external, timers, sockets };
  return { timeMs: Date.now(), residentBytes: rss, head, process: counts };
}

// The sender's thread

function send({ url, token, root }: Destination): void {
  const held: { query: string; body: Buffer }[] = [];
  let isSending = false;
  parentPort?.on('message', async ({ timeMs, residentBytes, ...profile }: Reading) => {
    mapFrames(profile.head, root);
    const query = `&time=${new Date(timeMs).toISOString()}&residentBytes=${residentBytes}`;
    held.push({ query, body: gzipSync(JSON.stringify(profile)) });
    const heldBytes = (): number => held.reduce((sum, { body }) => sum + body.length, 0);
    while (held.length > HELD_UPLOADS || (held.length > 1 && heldBytes() > HELD_BYTES)) held.shift();
    if (isSending) return;
    isSending = true;
    try {
      for (let upload = held[0]; upload; upload = held[0]) {
        await post(url + upload.query, upload.body, token);
        if (held[0] === upload) held.shift();
      }
    } catch (error) {
      warn(`the latest profiles are kept until ${new URL(url).origin} takes them`, (error as Error).message || error);
    }
    isSending = false;
  });
}

/** Rejects where a later try may succeed. `fetch` would add some 20 MB to the process. */
async function post(url: string, body: Buffer, token?: string): Promise<void> {
  const { request } = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  const headers = { 'content-type': 'application/octet-stream', ...(token && { authorization: `Bearer ${token}` }) };
  const reply = await new Promise<import('node:http').IncomingMessage>((resolve, reject) => {
    request(url, { method: 'POST', headers, agent: false, signal: AbortSignal.timeout(REQUEST_MS) }, resolve)
      .on('error', reject)
      .end(body);
  });
  const [status, answer] = [reply.statusCode ?? 0, await text(reply)];
  if (status >= 500 || status === 429 || status === 408) throw new Error(`it answered ${status}`);
  if (status >= 300)
    warn(`a profile was refused with ${status}`, attempt(() => JSON.parse(answer).detail) ?? 'no reason');
}

interface Script {
  lines: string[];
  map: SourceMap;
  /** What the map's sources are relative to. */
  base: URL;
}

const scripts = new Map<string, Script | undefined>();

function mapFrames(node: Reading['head'], root: string): void {
  const { url } = node.callFrame;
  // A dependency's installed file is the one that people open. Code that is made at run time has no file.
  const path = url.startsWith('file:') ? attempt(() => fileURLToPath(url)) : url;
  if (path && isAbsolute(path) && !path.includes('node_modules')) {
    if (!scripts.has(path) && existsSync(path)) scripts.set(path, readScript(path));
    const script = scripts.get(path);
    const frame = (script && attempt(() => originalFrame(node.callFrame, script))) ?? { ...node.callFrame, url: path };
    const isInRoot = frame.url.startsWith(join(root, '/'));
    node.callFrame = { ...frame, url: isInRoot ? relative(root, frame.url).replaceAll('\\', '/') : frame.url };
  }
  for (const child of node.children) mapFrames(child, root);
}

function readScript(path: string): Script | undefined {
  try {
    const lines = readWithinLimit(path).split('\n');
    const link = lines.findLast((line) => line.startsWith('//# sourceMappingURL='))?.replace(/^[^=]*=/, '');
    // Bundlers can write a map and leave out the link to it.
    if (!link && !existsSync(`${path}.map`)) return undefined;
    const url = link ? new URL(link, pathToFileURL(path)) : pathToFileURL(`${path}.map`);
    const isInline = url.protocol === 'data:';
    const json = isInline ? Buffer.from(url.href.split(',')[1], 'base64').toString() : readWithinLimit(url);
    const payload = { ...JSON.parse(json.trim()), sourcesContent: [] };
    const base = new URL(payload.sourceRoot ? `${payload.sourceRoot}/` : '', isInline ? pathToFileURL(path) : url);
    return { lines, map: new SourceMap(payload), base };
  } catch (error) {
    warn(`the source map of ${path} is not used`, error);
    return undefined;
  }
}

function readWithinLimit(file: string | URL): string {
  const limitBytes = MAP_SHARE * heapLimitBytes();
  if (statSync(file).size > limitBytes) throw new Error(`a file is over ${limitBytes} bytes, too large for this heap`);
  return readFileSync(file, 'utf8');
}

/** V8 places a function at its parameters. A map has its first name where the minified one stands, just before. */
function originalFrame(frame: Runtime.CallFrame, { lines, map, base }: Script): Runtime.CallFrame | undefined {
  const { functionName, lineNumber, columnNumber } = frame;
  const entry = map.findEntry(lineNumber, columnNumber);
  if (!('originalSource' in entry) || !entry.originalSource || entry.generatedLine !== lineNumber) return undefined;
  const before = lines[lineNumber].slice(Math.max(0, columnNumber - functionName.length - 12), columnNumber);
  const gap = /^(.*?)[\s=:]*(async\s*)?(function\s*)?$/.exec(before)?.[1] ?? '';
  const nameColumn = columnNumber - before.length + gap.length - functionName.length;
  const named: { generatedColumn?: number; name?: string } = map.findEntry(lineNumber, nameColumn);
  const isNamed = functionName && gap.endsWith(functionName) && named.generatedColumn === nameColumn;
  const source = new URL(entry.originalSource, base);
  return {
    ...frame,
    functionName: (isNamed && named.name) || functionName,
    url: source.protocol === 'file:' ? fileURLToPath(source) : decodeURI(source.pathname).replace(/^\//, ''),
    lineNumber: entry.originalLine,
    columnNumber: entry.originalColumn,
  };
}

if (isMainThread) profile().catch((error) => warn('this program is not profiled', error));
else if (workerData?.tidemark) send(workerData.tidemark);
