// Sets what each route was last told beside what is now true. A mute, a backfill or a dry run only puts this off.

import {
  closedForMs,
  type Finding,
  isConfirmed,
  type Ledger,
  lastEvent,
  muteOf,
  regressionOf,
  type Told,
} from '../findings/ledger.ts';
import type { Regression } from '../model/regression.ts';
import { HOUR_MS } from '../time.ts';

export type NoticeKind = 'found' | 'near-oom' | 'fixed' | 'came-back' | 'withdrawn';

/** One piece of news for one route. */
export interface Notice {
  route: string;
  kind: NoticeKind;
  isNearOom: boolean;
  regression: Regression;
}

/** Marks findings as told, and returns the notices that make it so. `routesOf` names a finding's routes. */
export function tell<Kept extends Ledger>(
  ledger: Kept,
  routesOf: (finding: Finding) => string[],
  nowMs: number,
): { ledger: Kept; notices: Notice[] } {
  const notices: Notice[] = [];
  const findings = ledger.findings.map((finding) => {
    const { state, isNearOom, diagnosis } = finding;
    const isMuted = muteOf(ledger, diagnosis.id, nowMs) !== undefined;
    if (state === 'watching' || (state === 'leak' && (isMuted || !isConfirmed(finding)))) return finding;
    const truth: Told = state === 'leak' ? (isNearOom ? 'near-oom' : 'leak') : 'closed';
    const told = new Map(Object.entries(finding.told));
    for (const route of routesOf(finding)) {
      const kind = newsOf(finding, told.get(route), nowMs);
      if (!kind) continue;
      told.set(route, truth);
      if (!isMuted) notices.push({ route, kind, isNearOom, regression: regressionOf(ledger, finding, nowMs) });
    }
    return { ...finding, told: Object.fromEntries(told) };
  });
  return { ledger: { ...ledger, findings }, notices };
}

function newsOf(finding: Finding, told: Told | undefined, nowMs: number): NoticeKind | undefined {
  if (told === 'refused') return finding.state === 'leak' ? 'found' : undefined;
  if (finding.state === 'leak') {
    if (told === undefined) return 'found';
    if (told === 'closed') return 'came-back';
    return told === 'leak' && finding.isNearOom ? 'near-oom' : undefined;
  }
  const kind = finding.state === 'fixed' ? 'fixed' : 'withdrawn';
  if (told !== undefined) return told === 'closed' ? undefined : kind;
  // Backfilled history may hold a leak together with its fix, which makes one message.
  const isBackfilled =
    !lastEvent(finding, 'found', 'suspected') &&
    finding.diagnosis.confidence !== 'suspected' &&
    closedForMs(finding, nowMs) < HOUR_MS;
  return kind === 'fixed' && isBackfilled ? kind : undefined;
}
