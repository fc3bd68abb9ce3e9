// What the store and Slack must hold once a simulated run has calmed down.
import assert from 'node:assert/strict';
import { DAY_MS, HOUR_MS } from '../../../core/common/time.ts';
import { verifyStore } from '../../../storage/verify.ts';
import { checkFoldObjects, checkFolds } from './folds.ts';
import { checkPoints, pointsIn } from './ledger.ts';
import { MUTE, refOf, TENANT, WORKLOADS } from './tenant.ts';

/** How often a point must be stored, or undefined if it may be either way. */
function fate(run, upload, timeMs, instance) {
  const ageMs = run.world.nowMs - timeMs;
  const { startMs, endMs, doneMs } = upload.workload === 'doomed' ? run.deletion : {};
  // A tombstone that is lost before it has a spare is lost for good.
  const isUndone = run.decay
    .hitsOf('manifests/', refOf('doomed'))
    .some(({ atMs }) => atMs >= startMs && atMs <= doneMs);
  const isDeleted = upload.mayArriveUntilMs < startMs && !isUndone;
  if (upload.isUnreadable || upload.isNewer || ageMs > DAY_MS + HOUR_MS / 2 || isDeleted) return 0;
  const isOwed = upload.id && ageMs < DAY_MS && !(upload.takenSentMs <= endMs);
  return isOwed && !run.decay.excused.has(instance) ? 1 : undefined;
}

export async function audit(run, storage) {
  const isIntact = ({ id, parts }) => id && !parts.some(({ source }) => run.decay.excused.has(source.instance));
  for (const workload of [...WORKLOADS, 'leaky']) {
    checkPoints(await pointsIn(storage, refOf(workload)), run.uploadsOf(workload), (...point) => fate(run, ...point));
  }
  for (const workload of WORKLOADS) await checkFolds(run.world, storage, refOf(workload));
  await checkFoldObjects(storage);
  const waiting = new Set((await storage.inbox.pending()).map(({ id }) => id));
  const others = (await storage.inbox.segments()).filter(({ key }) => !key.includes('/newer/'));
  assert.deepEqual(others, [], 'uploads are still pending');
  for (const { id, isUnreadable, isNewer } of run.uploadsOf('steady').filter(isIntact)) {
    assert.ok(!isUnreadable || (await storage.inbox.rejection(TENANT, id)), 'an unreadable upload was not set aside');
    assert.ok(!isNewer || waiting.has(id), 'an upload in a newer format does not wait');
  }
  const { faults, orphans } = await verifyStore(storage);
  assert.deepEqual({ faults, orphans }, { faults: [], orphans: 0 }, 'the store is not sound');
  if (run.isMuted) assert.deepEqual((await storage.findings.read(refOf('steady')))?.mutes, [MUTE], 'a mute is lost');
  const told = run.messages.filter((body) => body.includes('leaky')).length;
  assert.ok(told > 0 || !run.uploadsOf('leaky').some(isIntact), 'a message is lost');
  assert.ok(told <= 1 || run.maySendTwice, 'a message is repeated');
}
