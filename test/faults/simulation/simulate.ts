// Runs the real intake and job handlers, in several processes at once, over a store that fails, delays, loses replies
// and objects, and stalls them between any two steps. Then the faults stop, the store is repaired if it needs to be, and
// it must hold exactly what was acknowledged.
import assert from 'node:assert/strict';
import { Intake } from '../../../api/intake/intake.ts';
import { isUnreadable, Refusal } from '../../../core/common/errors.ts';
import { MIB } from '../../../core/common/limits.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../core/common/time.ts';
import { readSettings } from '../../../core/settings/settings.ts';
import { deleteWorkload } from '../../../storage/deletion.ts';
import { StoreUnavailable } from '../../../storage/objects/object-store.ts';
import { jobContext, runJob } from '../../../workers/jobs/run.ts';
import { repair } from '../../../workers/repair/repair.ts';
import { HEAP, heapUploads, pprofOf } from '../../support/profiles.ts';
import { audit } from './audit.ts';
import { Decay } from './decay.ts';
import { directoryStore } from './directory.ts';
import { checkFolds } from './folds.ts';
import { checkPoints, pointsIn } from './ledger.ts';
import { memoryStore } from './memory-store.ts';
import { startProcess } from './process.ts';
import { MUTE, refOf, TENANT, WORKLOADS } from './tenant.ts';
import { World } from './world.ts';

const STORM_MS = 20_000;
const NO_FAULTS = { failures: 0, lostReplies: 0, stalls: 0, kills: 0, lostJobs: 0, repeatedJobs: 0, slackFailures: 0 };

const BODIES = Array.from({ length: 16 }, (_, size) =>
  pprofOf(HEAP, { [`main;site${size % 3}`]: [1, 1, 1, size + 1] }),
);
const LEAK = heapUploads({ workload: 'leaky', endMs: new World(0).nowMs });

export const STORES = { directory: directoryStore, s3: memoryStore };

/** `sabotage(process, store)` may break each process as it starts. Returns counts of what happened, or throws. */
export async function simulate(seed, kind, sabotage = (_process, _store) => {}) {
  const realFetch = globalThis.fetch;
  const run = new Run(seed, kind, sabotage);
  globalThis.fetch = (_url, { body }) => run.postToSlack(body);
  try {
    await run.storm();
    await run.calm();
    return run.world.counts;
  } catch (error) {
    throw new Error(`seed ${seed} on ${kind}: ${error.message}`, { cause: error });
  } finally {
    globalThis.fetch = realFetch;
    run.store.close();
  }
}

class Run {
  uploads = [];
  messages = [];
  violations = [];
  deletion = {};

  constructor(seed, kind, sabotage) {
    const world = new World(seed);
    Object.assign(this, { world, sabotage, store: STORES[kind](() => world.nowMs) });
    this.decay = new Decay(world, this.store);
    this.strikes = world.chance(0.5) ? 1 + world.below(4) : 0;
    // Each run has its own mix, since a fault that is always present hides others.
    const sometimes = (most) => (world.chance(0.65) ? world.random() * most : 0);
    this.faults = {
      failures: sometimes(0.1),
      lostReplies: sometimes(0.1),
      stalls: sometimes(0.08),
      kills: sometimes(0.02),
      lostJobs: sometimes(0.5),
      repeatedJobs: 0.1,
      slackFailures: sometimes(0.9),
    };
    this.hasLeak = world.chance(0.15);
    // With races alone, a message must come exactly once.
    if (world.chance(0.2)) Object.assign(this.faults, { failures: 0, lostReplies: 0, stalls: 0, kills: 0 });
    this.maySendTwice =
      this.strikes > 0 || ['failures', 'lostReplies', 'stalls', 'kills'].some((fault) => this.faults[fault] > 0);
    this.settings = readSettings({
      TIDEMARK_RETENTION_DAYS: '1',
      TIDEMARK_DELETE_AFTER_SECONDS: world.pick(['0', '0', '3', '600']),
      TIDEMARK_SLACK_WEBHOOK_URL: 'http://127.0.0.1/simulated',
      TIDEMARK_SLACK_SUSPECTED: 'true',
    });
    this.apis = this.pool(2);
    this.workers = this.pool(3);
  }

  /** Gives one of `size` processes, and replaces those that were killed. */
  pool(size) {
    const processes = [];
    return () => {
      const index = this.world.below(size);
      if (!processes[index]?.isAlive) processes[index] = this.start(this.faults, this.world.below(10_000) - 5000);
      return processes[index];
    };
  }

  start(faults, skewMs) {
    const process = startProcess(this.world, this.store, faults, skewMs, this.settings.retentionDays);
    process.intake = new Intake(process.storage, this.settings, { segmentIntervalMs: this.world.pick([0, 1000]) });
    process.jobs = jobContext(process.storage, this.settings);
    process.jobs.roundSizes.passBytes = this.world.pick([1, 2000, 1e9]);
    process.jobs.foldSizes = { dayProfiles: 24, sliceProfiles: 12 };
    process.jobs.follow = async (job) => this.enqueue(job);
    this.sabotage(process, this.store);
    return process;
  }

  /** Whether `work` succeeded. A failure of the store or a kill is expected; anything else fails the run. */
  async attempt(process, work) {
    try {
      return await Promise.race([work(process).then(() => true), process.killed]);
    } catch (error) {
      const isExpected = isUnreadable(error) ? this.strikes > 0 : this.isExpected(error);
      if (!isExpected) this.violations.push(error);
      return false;
    }
  }

  isExpected = (error) => error instanceof StoreUnavailable || /injected|Other writers won/.test(error.message);

  async storm() {
    const { world } = this;
    await this.settle(startProcess(world, this.store, NO_FAULTS, 0, 1).storage.check());
    const repeat = (times, action) => {
      for (let left = times; left > 0; left--) world.after(world.random() * STORM_MS, action);
    };
    repeat(14, () => this.send(this.newUpload()));
    if (this.hasLeak) repeat(1, () => this.send(this.leakingUpload()));
    if (world.chance(0.2)) this.sendFoldable();
    repeat(14, () => this.enqueue({ kind: 'plan' }));
    repeat(5, () => this.enqueue({ kind: 'upkeep' }));
    repeat(2, () => this.enqueue({ kind: 'sweep' }));
    repeat(3, () => this.attempt(this.apis(), ({ storage }) => this.read(storage)));
    if (world.chance(0.4)) repeat(1, () => this.deleteDoomed());
    repeat(2, () => this.mute());
    for (let left = this.strikes; left > 0; left--) {
      world.afterOnDisk(world.random() * world.pick([STORM_MS, STORM_MS, 14 * MINUTE_MS]), () => this.decay.strike());
    }
    // Someone repairs while the service runs, with or without need.
    if (world.chance(this.strikes > 0 ? 0.6 : 0.1)) {
      const atMs = world.random() * world.pick([2 * STORM_MS, 14 * MINUTE_MS]);
      world.after(atMs, () => this.attempt(this.workers(), (process) => this.repair(process)));
    }
    // Stalled processes wake into a store that has moved on.
    for (const minutes of [2, 12]) world.after(minutes * MINUTE_MS, () => this.tick());
    world.after(15 * MINUTE_MS, () => Object.assign(this.faults, NO_FAULTS));
    await this.settle();
  }

  async repair({ jobs }) {
    await repair(jobs, { workloads: [...WORKLOADS, 'leaky'] });
    this.world.count('repairs');
  }

  /** As the route does. */
  async mute() {
    await this.attempt(this.apis(), async ({ storage }) => {
      if (!(await storage.manifests.read(refOf('steady')))) return;
      const muted = (document) => (document.mutes.length > 0 ? undefined : { ...document, mutes: [MUTE] });
      await storage.findings.update(refOf('steady'), muted);
      this.isMuted = true;
      this.world.count('mutes');
    });
  }

  /** Some are further off than the service takes. */
  senderSkewMs(...more) {
    if (!this.world.chance(0.25)) return 0;
    this.world.count('wrongClocks');
    return this.world.pick([-11 * MINUTE_MS, 10 * MINUTE_MS, 55 * MINUTE_MS, ...more]);
  }

  tick() {
    for (const [index, kind] of ['plan', 'sweep', 'upkeep'].entries())
      this.world.after(index * 3000, () => this.enqueue({ kind }));
  }

  async settle(work?) {
    const [result] = await Promise.all([work, this.world.run()]);
    if (this.violations.length > 0) throw this.violations[0];
    return result;
  }

  newUpload() {
    const { world } = this;
    const isUnreadable = world.chance(0.05);
    const isNewer = !isUnreadable && world.chance(0.03);
    const skewMs = this.senderSkewMs(-5 * HOUR_MS, 2 * HOUR_MS, -365 * DAY_MS, 365 * DAY_MS);
    const parts = Array.from({ length: 1 + world.below(2) }, (_, place) => {
      const size = world.below(BODIES.length);
      // Some are about to expire, so that blocks are trimmed and dropped under the other jobs.
      const ageMs = world.chance(0.25) ? DAY_MS - HOUR_MS - world.below(3 * HOUR_MS) : world.below(MINUTE_MS);
      const source = { instance: `pod-${this.uploads.length}-${place}`, labels: {} };
      return { format: 'pprof', bytes: BODIES[size], source, timeMs: world.nowMs + skewMs - ageMs, total: size + 1 };
    });
    if (isUnreadable) parts.at(-1).bytes = Buffer.from([0x12, 0x7f]);
    if (isNewer) parts.at(-1).format = 'newer';
    return { workload: world.pick(WORKLOADS), parts, isUnreadable, isNewer };
  }

  /** Hours of one instance, in uploads that each outdate the folds of the others. The oldest expire during the run. */
  sendFoldable() {
    const { world } = this;
    const workload = world.pick(WORKLOADS);
    const startMs = world.nowMs - world.pick([5 * HOUR_MS, 5 * HOUR_MS, DAY_MS - 2 * HOUR_MS]);
    for (let share = 0; share < 3; share++) {
      const parts = Array.from({ length: 16 }, (_, place) => {
        const size = world.below(BODIES.length);
        const timeMs = startMs + (3 * place + share) * 4 * MINUTE_MS;
        return {
          format: 'pprof',
          bytes: BODIES[size],
          source: { instance: 'regular', labels: {} },
          timeMs,
          total: size + 1,
        };
      });
      world.after(world.random() * world.pick([STORM_MS, 10 * MINUTE_MS]), () => this.send({ workload, parts }));
    }
    for (let left = 3; left > 0; left--) {
      const check = ({ storage }) => checkFolds(world, storage, refOf(workload));
      world.after(world.random() * 14 * MINUTE_MS, () => this.attempt(this.apis(), check));
    }
  }

  leakingUpload() {
    const endMs = this.world.nowMs + this.senderSkewMs();
    const parts = LEAK.map(({ body }, tick) => ({
      format: 'pprof',
      bytes: body,
      // A limit that is near confirms the leak, which then has a message of its own.
      source: { instance: 'pod-0', labels: {}, memoryLimitBytes: 200 * MIB },
      timeMs: endMs - (LEAK.length - tick) * 120_000,
      total: (28 + tick + ((tick * 7) % 5)) * MIB,
    }));
    return { workload: 'leaky', parts };
  }

  /** As an agent does: it tries a few times, and now and then repeats what was taken. */
  async send(upload) {
    const { world } = this;
    this.uploads.push(upload);
    for (let tries = 3; tries > 0; tries--) {
      const sentMs = world.nowMs;
      let isRefused = false;
      const isTaken = await this.attempt(this.apis(), async ({ intake }) => {
        [upload.id] = await intake.accept(TENANT, [upload]).catch((error) => {
          if (!(error instanceof Refusal && /The profile's time/.test(error.message))) throw error;
          isRefused = true;
          return [upload.id];
        });
      });
      if (isRefused) return;
      // A write that failed may still arrive at any later time.
      upload.mayArriveUntilMs = Math.max(
        upload.mayArriveUntilMs ?? 0,
        isTaken ? world.nowMs : Number.POSITIVE_INFINITY,
      );
      if (isTaken) {
        upload.takenSentMs = sentMs;
        world.count('acknowledged');
        if (world.chance(0.8)) return;
      }
      await world.sleep(world.below(3000));
    }
  }

  /** The queue loses jobs, repeats them, and lets twins run at once. */
  enqueue(job) {
    const { world } = this;
    const copies = world.chance(this.faults.lostJobs)
      ? 0
      : world.chance(job.delayMs ? 0 : this.faults.repeatedJobs)
        ? 2
        : 1;
    for (let copy = 0; copy < copies; copy++) {
      world.after((job.delayMs ?? 0) + world.below(200), () => this.work(this.workers(), job));
    }
  }

  work(process, job) {
    return this.attempt(process, async ({ jobs }) => {
      const { next, error } = await runJob(jobs, job);
      const isDamage = this.strikes > 0 && /tidemark repair|format version/.test(error);
      assert.ok(!error || isDamage || this.isExpected({ message: error }), `the job ${job.kind} failed: ${error}`);
      this.world.count('jobs');
      for (const follower of next) this.enqueue(follower);
    });
  }

  async deleteDoomed() {
    this.deletion.startMs = this.world.nowMs;
    const remove = ({ storage }) => deleteWorkload(storage, { tenant: TENANT, workload: 'doomed' });
    let isFirstTry = true;
    while (!(await this.attempt(this.apis(), remove)) && this.violations.length === 0) isFirstTry = false;
    this.deletion.endMs = isFirstTry ? this.world.nowMs : Number.POSITIVE_INFINITY;
    this.deletion.doneMs = this.world.nowMs;
    this.world.count('deletions');
  }

  /** What is acknowledged and no longer pending can be queried, at any moment. */
  async read(storage) {
    const taken = this.uploads.filter(({ id, isUnreadable }) => id && !isUnreadable);
    const pending = new Set((await storage.inbox.pending(TENANT)).map(({ id }) => id));
    const found = await pointsIn(storage, refOf('steady')).catch((error) => {
      if (this.decay.hits.length === 0) throw error;
    });
    if (this.decay.hits.length > 0) return;
    const isDue = (upload, timeMs) =>
      taken.includes(upload) && !pending.has(upload.id) && timeMs > this.world.nowMs - DAY_MS;
    checkPoints(found, this.uploadsOf('steady'), (upload, timeMs) => (isDue(upload, timeMs) ? 1 : undefined));
  }

  uploadsOf = (workload) => this.uploads.filter((upload) => upload.workload === workload);

  async postToSlack(body) {
    await this.world.sleep(this.world.below(500));
    if (this.world.chance(this.faults.slackFailures)) return new Response('down', { status: 503 });
    this.messages.push(body);
    this.world.count('messages');
    return new Response('ok');
  }

  /** The workers that survived, with whatever they remember, get a few quiet hours. */
  async calm() {
    if (this.decay.hits.length > 0) {
      const fresh = this.start(NO_FAULTS, 0);
      await this.settle(this.repair(fresh));
      await this.settle(this.work(fresh, { kind: 'sweep' }));
    }
    for (let hours = 0; hours < 3; hours++) {
      this.world.nowMs += HOUR_MS;
      this.tick();
      await this.settle();
    }
    await this.settle(audit(this, this.start(NO_FAULTS, 0).storage));
  }
}
