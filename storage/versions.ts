// In a versioned bucket a deletion only hides an object, and each commit leaves the manifest before it. Versions go for
// good only where Tidemark itself has let go of them: one that may be all that is left of a lost object stays.
import { messageOf } from '../core/errors.ts';
import { type WorkloadRef, workloadPath } from '../core/workload.ts';
import { ATTEMPTS_FOLDER } from './attempts.ts';
import { blockFolder } from './blocks.ts';
import { FINDINGS } from './findings-documents.ts';
import { isRejectedKey, isSegmentKey } from './inbox.ts';
import type { Manifest } from './manifest.ts';
import { BLOCKS, isBlockKey, MANIFESTS, nameOf, pathOf } from './manifests.ts';
import { DOCUMENT } from './objects/document-folders.ts';
import { StoreUnavailable } from './objects/object-store.ts';
import { isProbeKey } from './objects/probe.ts';
import { RETENTION_KEY } from './retention.ts';
import { SPARES } from './spares.ts';
import type { Storage } from './storage.ts';
import { CLOCK_KEY } from './store-clock.ts';

type Rule = (key: string, isDeleted: boolean) => boolean;

const isOfWorkload = (key: string): boolean => /^\w+\/[^/]+\/[\da-f]{24}/.test(key);
const isReplaced =
  (wanted: string): Rule =>
  (key, isDeleted) =>
    key === wanted && !isDeleted;

/** `manifests` are those that can be read. */
export async function purgeVersions(storage: Storage, manifests: Manifest[]): Promise<void> {
  if (!storage.store.keepsVersions?.()) return;
  const ofSound = ruleFor(manifests);
  await purge(storage, {
    'inbox/': isSegmentKey,
    'rejected/': isRejectedKey,
    'probes/': isProbeKey,
    'checkpoints/': isOfWorkload,
    [ATTEMPTS_FOLDER]: (key) => isOfWorkload(key) || nameOf(key) === '_working',
    'digests/': (key, isDeleted) => isOfWorkload(key) && !isDeleted,
    'refusals/': (_, isDeleted) => !isDeleted,
    [CLOCK_KEY]: isReplaced(CLOCK_KEY),
    [RETENTION_KEY]: isReplaced(RETENTION_KEY),
    ...Object.fromEntries([BLOCKS, MANIFESTS, FINDINGS, SPARES].map((folder) => [folder, ofSound])),
  });
}

/** For what a workload's own upkeep has just deleted. */
export async function purgeWorkloadVersions(storage: Storage, ref: WorkloadRef): Promise<void> {
  const manifest = storage.store.keepsVersions?.() ? await storage.manifests.read(ref) : undefined;
  if (!manifest) return;
  const rule = ruleFor([manifest]);
  await purge(storage, { [blockFolder(ref)]: rule, [MANIFESTS + workloadPath(ref)]: rule });
}

function ruleFor(manifests: Manifest[]): Rule {
  const listed = new Map(manifests.map((one) => [workloadPath(one), new Set(one.blocks.map(({ name }) => name))]));
  return (key, isDeleted) => {
    // What is left of a backup that came from a directory, once it is converted.
    if (key.includes(`${DOCUMENT}/`)) return isOfWorkload(key);
    const names = listed.get(pathOf(key));
    return names !== undefined && (isBlockKey(key) ? !names.has(nameOf(key)) : !isDeleted);
  };
}

async function purge({ store, runtime }: Storage, rules: Record<string, Rule>): Promise<void> {
  try {
    for (const [prefix, rule] of Object.entries(rules)) await store.purgeVersions?.(prefix, rule);
  } catch (error) {
    if (!(error instanceof StoreUnavailable)) throw error;
    runtime.log.error(
      { error: messageOf(error) },
      'the bucket keeps versions of what was deleted; allow s3:ListBucketVersions and s3:DeleteObjectVersion, or give it a lifecycle rule',
    );
  }
}
