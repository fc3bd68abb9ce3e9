import Type from 'typebox';
import { compareText } from '../../core/common/collections.ts';
import { Refusal } from '../../core/common/errors.ts';
import { rangeOf, rfc3339, SECOND_MS } from '../../core/common/time.ts';
import { isConfirmed } from '../../core/findings/ledger.ts';
import { activeCount } from '../../core/query/coverage.ts';
import { requireManifest } from '../../storage/current-manifest.ts';
import { countsOf, type Findings, readFindings } from '../../storage/findings.ts';
import type { Manifest } from '../../storage/manifest.ts';
import type { Routes } from '../common/context.ts';
import { PROBLEMS } from '../common/problems.ts';
import type { FailureReader } from '../failures/failures.ts';
import { healthOf } from '../failures/health.ts';
import { pageOf, pageParameters } from '../schemas/paging.ts';
import { Workload } from '../schemas/parameters.ts';
import { type WorkloadHealth, WorkloadsReply } from '../schemas/workloads.ts';
import { byWorkload } from './findings-by-workload.ts';
import { workloadLastHeardMs } from './last-heard.ts';
import { profileCount } from './scan.ts';

const schema = {
  operationId: 'listWorkloads',
  summary: 'List the workloads, and how fresh their data is',
  querystring: Type.Object({ workload: Type.Optional(Workload), ...pageParameters(2000) }),
  response: { 200: WorkloadsReply, ...PROBLEMS },
};

interface WorkloadDocuments {
  manifests: Manifest[];
  ledgers: Findings[];
}

export const workloadRoutes: Routes = (app, { storage, platform }) => {
  async function readAll(tenant: string): Promise<WorkloadDocuments> {
    const [manifests, ledgers] = await Promise.all([storage.manifests.list(tenant), storage.findings.list(tenant)]);
    return { manifests: manifests.filter(({ blocks }) => blocks.length > 0), ledgers };
  }

  async function readOne(
    tenant: string,
    workload: string,
    failing: ReturnType<FailureReader>,
  ): Promise<WorkloadDocuments> {
    const manifest = await requireManifest(storage, { tenant, workload }).catch(async (error) => {
      if (!(error instanceof Refusal)) throw error;
      throw explained(error, healthOf(workload, (await failing).get(workload)));
    });
    return { manifests: [manifest], ledgers: [await readFindings(storage.findings, manifest)] };
  }

  app.get('/v1/workloads', { schema, config: { scope: 'read' } }, async ({ tenant, query }) => {
    const failing = app.failuresOf(tenant);
    const [failures, { manifests, ledgers }] = await Promise.all([
      failing,
      query.workload === undefined ? readAll(tenant) : readOne(tenant, query.workload, failing),
    ]);
    const { page, nextOffset } = pageOf(manifests, query);
    const findingsOf = byWorkload(ledgers);
    const nowMs = platform.now();
    const workloads = page.map((manifest) => {
      const { workload, sampleTypes, instances, blocks } = manifest;
      const findings = findingsOf(manifest);
      const { leak, watching } = countsOf(findings);
      const { fromMs, toMs } = rangeOf(blocks);
      const health = healthOf(workload, failures.get(workload));
      return {
        ...health,
        sampleTypes: sampleTypes.map(({ name }) => name),
        instances: instances.map(({ instance }) => instance),
        activeInstances: activeCount(instances, nowMs),
        profiles: profileCount(blocks),
        firstProfileAt: rfc3339(fromMs),
        lastProfileAt: rfc3339(toMs),
        secondsSinceLastProfile: Math.max(0, Math.round((nowMs - workloadLastHeardMs(manifest)) / SECOND_MS)),
        lastKillAt: findings.loops
          ?.map(({ latest }) => latest.time)
          .sort()
          .at(-1),
        openFindings: { leak, confirmed: findings.findings.filter(isConfirmed).length, watching },
        notices: [...health.notices, ...[findings.mixedReplicas, findings.coarse].flatMap((notice) => notice ?? [])],
      };
    });
    const stored = new Set(manifests.map(({ workload }) => workload));
    const isFirstOfAll = query.workload === undefined && !query.offset;
    const others = isFirstOfAll ? [...failures.keys()].filter((name) => !stored.has(name)).sort(compareText) : [];
    const workloadsWithoutProfiles =
      others.length > 0 ? others.map((name) => healthOf(name, failures.get(name))) : undefined;
    return { workloads, workloadsWithoutProfiles, nextOffset };
  });
};

/** Adds why a workload has no profile, where that is known. */
function explained(notFound: Refusal, { notices, refusedUploads, rejectedUploads }: WorkloadHealth): Refusal {
  const failed = rejectedUploads ?? refusedUploads;
  const cause = notices[0] ?? (failed && `Its uploads have failed: ${failed.lastReason}`);
  return cause ? new Refusal(notFound.kind, `${notFound.message} ${cause}`) : notFound;
}
