import { DamagedObject } from '../core/errors.ts';
import { HOUR_MS } from '../core/time.ts';
import { type WorkloadRef, workloadPath } from '../core/workload.ts';
import { attemptsKeysOf } from './attempts.ts';
import { checkpointKey } from './checkpoints.ts';
import { DAMAGED_FOLDER } from './damaged.ts';
import { blankFindings } from './findings.ts';
import { waitOf } from './inbox.ts';
import { blankManifest, type Manifest } from './manifest.ts';
import { forgetRefusals } from './refusals.ts';
import type { InboxUpload } from './segment-codec.ts';
import type { Storage } from './storage.ts';

/** Drops all that has arrived for a workload, and returns whether there was anything. Safe to repeat. */
export async function deleteWorkload(storage: Storage, ref: WorkloadRef): Promise<boolean> {
  const { inbox, manifests, findings, spares, store, runtime } = storage;
  const hadRefusals = await forgetRefusals(storage, ref);
  const segments = (await inbox.pending(ref.tenant))
    .filter(({ workload }) => workload === ref.workload)
    .map(({ segment }) => segment);
  const keptKeys = async (): Promise<string[]> =>
    [...(await inbox.rejected(ref.tenant)), ...(await store.list(DAMAGED_FOLDER))]
      .map(({ key }) => key)
      .filter((key) => key.includes(`/${workloadPath(ref)}`));
  if (segments.length + (await keptKeys()).length === 0 && !(await holdsData(storage, ref))) return hadRefusals;

  const tombstone = await manifests.update(
    ref,
    (manifest) => ({
      ...blankManifest(ref),
      epoch: manifest.epoch + 1,
      retired: [...manifest.retired, ...manifest.blocks.map(({ name }) => ({ name, sinceMs: runtime.now() }))],
      deletedAtMs: Math.max(runtime.now(), (manifest.deletedAtMs ?? 0) + 1),
      deletedSegments: [...new Set([...(manifest.deletedSegments ?? []), ...segments])],
    }),
    'replace damaged',
  );
  await spares.note(tombstone);
  await findings.update(ref, () => ({ ...blankFindings(ref), deletedAtMs: tombstone.deletedAtMs }));
  // Listed again, since replacing a damaged document has kept its bytes.
  await store.delete([checkpointKey(ref), ...attemptsKeysOf(ref), ...segments.filter(waitOf), ...(await keptKeys())]);
  return true;
}

/** A deletion that stopped before its spare was written counts, so that a second try finishes it. */
async function holdsData({ manifests, findings, spares }: Storage, ref: WorkloadRef): Promise<boolean> {
  try {
    const manifest = await manifests.read(ref);
    if (!manifest) await manifests.refuseIfLost(ref);
    if (manifest?.blocks.length || (await findings.read(ref))?.findings.length) return true;
    return manifest?.deletedAtMs !== (await spares.read(ref))?.deletion?.atMs;
  } catch (error) {
    if (error instanceof DamagedObject) return true;
    throw error;
  }
}

export type Tombstone = Pick<Manifest, 'tenant' | 'deletedAtMs' | 'deletedSegments'>;

/**
 * Those of a workload's uploads that its tombstone does not cover. The inbox decides, since the clocks of the processes
 * that took an upload and deleted the workload may differ. An upload that has left the inbox was finished by another
 * worker, either before the deletion or after it, so leaving it out is right both ways.
 */
export async function notDeleted(
  storage: Storage,
  manifest: Tombstone | undefined,
  all: InboxUpload[],
): Promise<InboxUpload[]> {
  const { deletedAtMs, deletedSegments = [] } = manifest ?? {};
  if (deletedAtMs === undefined) return all;
  // An upload that was put back has a new segment, which the tombstone may not name.
  const isHeldSince = ({ heldAfterMs = deletedAtMs }): boolean => heldAfterMs >= deletedAtMs;
  const uploads = all.filter(isHeldSince);
  if (deletedSegments.length === 0 && uploads.every(({ receivedMs }) => receivedMs > deletedAtMs + HOUR_MS))
    return uploads;
  const deleted = new Set(deletedSegments);
  const pending = (await storage.inbox.pending(manifest?.tenant)).filter(isHeldSince);
  const wanted = new Set(pending.filter(({ segment }) => !deleted.has(segment)).map(({ id }) => id));
  return uploads.filter(({ id }) => wanted.has(id));
}
