import { Refusal } from '../../core/common/errors.ts';
import { MINUTE_MS, rangeOf } from '../../core/common/time.ts';
import { type Examination, examine } from '../../core/diagnose/examine.ts';
import type { Scope } from '../../core/diagnose/presence.ts';
import { withHolders } from '../../core/findings/holders.ts';
import type { Ledger } from '../../core/findings/ledger.ts';
import { advance, alone } from '../../core/findings/life.ts';
import type { RegressionList } from '../../core/model/assessment.ts';
import { WORKLOAD_HASH_DIGITS, type WorkloadRef } from '../../core/profile/workload.ts';
import type { Selection } from '../../core/timeline/timelines.ts';
import { requireManifest } from '../../storage/current-manifest.ts';
import { type Findings, readCpuFunctions, readFindings } from '../../storage/findings.ts';
import { Histories } from '../../storage/histories.ts';
import type { Manifest } from '../../storage/manifest.ts';
import { entriesSince, type LoadedHistory, readHistory } from '../../storage/read-history.ts';
import type { Storage } from '../../storage/storage.ts';
import { readSummaries } from '../../storage/summaries.ts';
import { refuseIfJudgingKills } from '../failures/health.ts';
import { inTurn } from '../limits/heavy-work.ts';
import { checkCost, isHeavy } from '../query/scan.ts';

/** Ranges with more take turns. */
const HEAVY_PROFILES = 100_000;
/** A range that ended within this time ends now, as far as a forecast can tell. */
const PRESENT_MS = 5 * MINUTE_MS;

/** A workload as one request sees it. Nothing of it is written. */
export interface View extends Pick<LoadedHistory, 'damaged'> {
  manifest: Manifest;
  examination: Examination;
  ledger: Ledger;
}

export interface KnownWorkload {
  manifest: Manifest;
  stored: Findings;
  /** The caller has found that judging it is not set aside. */
  isJudgeable?: true;
}

/** Judges at the time of the request, so that an answer never lags behind the profiles that are stored. */
export class Views {
  private readonly histories: Histories;

  constructor(private readonly storage: Storage) {
    this.histories = new Histories(storage);
  }

  /** A workload whose profiles have all expired is still known by its findings. */
  async require(ref: WorkloadRef): Promise<KnownWorkload> {
    const known = await this.with(await this.storage.manifests.read(ref));
    if (known && known.manifest.blocks.length + known.stored.findings.length > 0) return known;
    return (await this.with(await requireManifest(this.storage, ref))) as KnownWorkload;
  }

  /** The workload that a finding's id leads to. */
  async requireFor(tenant: string, id: string): Promise<KnownWorkload> {
    const known = await this.with(
      await this.storage.manifests.readPath(`${tenant}/${id.slice(0, WORKLOAD_HASH_DIGITS)}`),
    );
    if (known) return known;
    throw unknownFinding(id);
  }

  async with(manifest: Manifest | undefined): Promise<KnownWorkload | undefined> {
    return manifest && { manifest, stored: await readFindings(this.storage.findings, manifest) };
  }

  /** With a selection, exactly that data is judged. Without, the findings are as a worker would next leave them. */
  of(known: KnownWorkload, selection?: Selection): Promise<View> {
    const entries = selection ? entriesSince(known.manifest, selection, 0) : [];
    checkCost(entries, 'live');
    const judge = (): Promise<View> => this.judge(known, selection);
    const isCold = !selection && !this.histories.isKept(known.manifest);
    return isHeavy(isCold ? known.manifest.blocks : entries, HEAVY_PROFILES) ? inTurn(judge) : judge();
  }

  private async judge({ manifest, stored, isJudgeable }: KnownWorkload, selection?: Selection): Promise<View> {
    const { storage } = this;
    if (!isJudgeable) await refuseIfJudgingKills(storage, manifest);
    const nowMs = storage.platform.now();
    const { memoryLimitBytes, warmUps } = stored;
    const { history, damaged, ...remembered } = selection
      ? { ...(await readHistory(storage, manifest, selection)), ...scopeOf(manifest, selection, nowMs) }
      : { ...(await this.histories.current(manifest)), knownSizes: warmUps, nowMs };
    const examination = examine(manifest.workload, history, { ...remembered, memoryLimitBytes });
    for (const seen of examination.observed) {
      seen.diagnosis = await readCpuFunctions(storage.blocks, manifest, seen.diagnosis);
    }
    const ledger = selection ? alone(stored, examination) : advance(stored, { examination, nowMs, isPartial: false });
    const summaries = ledger.findings.length > 0 ? await readSummaries(storage.blocks, manifest) : [];
    return { manifest, examination, ledger: withHolders(ledger, summaries, nowMs), damaged };
  }
}

/** A range that ended a while ago is judged as it would have been then. */
function scopeOf({ blocks }: Manifest, { fromMs, toMs }: Selection, nowMs: number): { nowMs: number; scope: Scope } {
  const scope = { fromMs, isPast: nowMs - toMs > PRESENT_MS, lastProfileMs: rangeOf(blocks).toMs };
  return { nowMs: Math.min(nowMs, toMs), scope };
}

export const unknownFinding = (id: string): Refusal =>
  new Refusal('not-found', `There is no finding ${id}. It may have expired.`).withRequestHint(
    '/v1/regressions lists the current ones.',
  );

export const damagedOf = ({ damaged }: Pick<View, 'damaged'>): Pick<RegressionList, 'damaged'> =>
  damaged.length > 0 ? { damaged: damaged.map(({ key, cause }) => ({ key, cause })) } : {};
