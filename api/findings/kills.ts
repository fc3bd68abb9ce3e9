import pLimit from 'p-limit';
import { pMapIterable } from 'p-map';
import Type from 'typebox';
import { overlaps, type TimeRange } from '../../core/common/time.ts';
import { type Kill, KillList } from '../../core/model/kill.ts';
import { HEAVY_RAW_BYTES, rawBytesOf } from '../../storage/scan.ts';
import type { ApiContext, App } from '../common/context.ts';
import { PROBLEMS } from '../common/problems.ts';
import { withoutSetAside } from '../failures/health.ts';
import { byWorkload } from '../query/findings-by-workload.ts';
import { parseRange, RangeParameters, Workload } from '../schemas/parameters.ts';
import { CursorParameters, pageAt, pageEndOf } from './cursors.ts';
import { KillReader } from './kill-reader.ts';
import { damagedOf, type KnownWorkload, type View, type Views } from './views.ts';

/** Among more workloads than this, only those in which a worker has seen a kill are read. */
const WORKLOADS_READ = 50;
/** Each costs several requests in a row, so small ones are read together. */
const WORKLOADS = { concurrency: 8 };
const SMALL_RAW_BYTES = HEAVY_RAW_BYTES / WORKLOADS.concurrency;

const schema = {
  operationId: 'listKills',
  summary: 'OOM kills, newest first, with what grew before each',
  description: `With no workload, those of all. Among more than ${WORKLOADS_READ}, a workload is listed once a worker has seen a kill in it.`,
  querystring: Type.Object({
    workload: Type.Optional(Workload),
    ...RangeParameters,
    ...CursorParameters,
  }),
  response: { 200: KillList, ...PROBLEMS },
};

export function killRoutes(app: App, { storage, platform }: ApiContext, views: Views): void {
  const reader = new KillReader(storage, views);

  async function workloadsOf(
    tenant: string,
    range: TimeRange,
  ): Promise<{ workloads: KnownWorkload[]; setAside?: string[] }> {
    const [manifests, ledgers] = await Promise.all([storage.manifests.list(tenant), storage.findings.list(tenant)]);
    const inRange = manifests.filter(({ blocks }) => blocks.some((block) => overlaps(block, range)));
    const { judgeable, setAside } = await withoutSetAside(storage, tenant, inRange);
    const findingsOf = byWorkload(ledgers);
    const workloads = judgeable
      .map((manifest): KnownWorkload => ({ manifest, stored: findingsOf(manifest), isJudgeable: true }))
      .filter(({ stored }) => judgeable.length <= WORKLOADS_READ || stored.loops?.length);
    return { workloads, setAside };
  }

  app.get('/v1/kills', { schema, config: { scope: 'read' } }, async ({ tenant, query }) => {
    const { workload } = query;
    const range = parseRange(query, platform.now());
    const { workloads, setAside } =
      workload === undefined
        ? await workloadsOf(tenant, range)
        : { workloads: [await views.require({ tenant, workload })] };
    const end = pageEndOf(query);
    let kills: Kill[] = [];
    const damaged: View['damaged'] = [];
    const alone = pLimit(1);
    const killsOf = (known: KnownWorkload) =>
      rawBytesOf(known.manifest.blocks, 'live') > SMALL_RAW_BYTES
        ? alone(() => reader.of(known, range))
        : reader.of(known, range);
    for await (const found of pMapIterable(workloads, killsOf, WORKLOADS)) {
      kills = [...kills, ...found.kills].sort((a, b) => Date.parse(b.time) - Date.parse(a.time)).slice(0, end + 1);
      damaged.push(...found.damaged);
    }
    const { page, next } = pageAt(kills, query);
    return { kills: page, next, ...damagedOf({ damaged }), setAside };
  });
}
