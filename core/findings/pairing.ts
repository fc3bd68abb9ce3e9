import { fleetKey } from '../detect/fleet.ts';
import type { Observed } from '../diagnose/examine.ts';
import type { Diagnosis } from '../model/regression.ts';
import type { Finding } from './ledger.ts';

/** Two names for one stack are one leak, as when a helper proves to be shared and its caller becomes the call site. */
function leadWithOneStack(seen: Diagnosis, known: Diagnosis): boolean {
  const [ofSeen, ofKnown] = [seen, known].map(({ evidence }) =>
    evidence
      .find(({ sampleType }) => sampleType === known.sampleType)
      ?.stack.map((frame) => `${frame.function}:${frame.line}`)
      .join('\n'),
  );
  return Boolean(ofKnown) && ofSeen === ofKnown && fleetKey(seen) === fleetKey(known);
}

/** Adds to each growth's aliases the findings that lead with its stack, whose links then lead to it. */
export const withKnownAliases = (observed: readonly Observed[], findings: readonly Finding[]): Observed[] =>
  observed.map((seen) => {
    const same = findings.filter(({ diagnosis }) => leadWithOneStack(seen.diagnosis, diagnosis));
    return { ...seen, aliasIds: [...new Set([...seen.aliasIds, ...same.map(({ diagnosis }) => diagnosis.id)])] };
  });

const isAlias = (seen: Observed, { diagnosis, aliasIds }: Finding): boolean =>
  seen.aliasIds.includes(diagnosis.id) || aliasIds.includes(seen.diagnosis.id);

/**
 * Gives each observed growth the finding that it continues, if any. As a leak grows, the detector may name it by
 * another of its stacks, and that must not make it news. Leaks choose first, and an equal id goes before an alias.
 */
export function pair(findings: readonly Finding[], observed: readonly Observed[]): Map<Observed, Finding> {
  const pairs = new Map<Observed, Finding>();
  const free = new Set(findings.toSorted((a, b) => Number(b.state === 'leak') - Number(a.state === 'leak')));
  const isSame = (seen: Observed, finding: Finding): boolean => seen.diagnosis.id === finding.diagnosis.id;
  for (const isWatched of [false, true]) {
    // A name that has only been watched, or was withdrawn, must not hide the leak that was reported under another.
    const isLeakAlias = (seen: Observed, finding: Finding): boolean =>
      !isWatched && finding.state === 'leak' && isAlias(seen, finding);
    const isSameAndKnown = (seen: Observed, finding: Finding): boolean =>
      (finding.state === 'leak' || finding.state === 'fixed') && isSame(seen, finding);
    for (const matches of [isSameAndKnown, isLeakAlias, isSame, isAlias]) {
      for (const seen of observed) {
        if (pairs.has(seen) || (seen.diagnosis.verdict === 'watching') !== isWatched) continue;
        const finding = [...free].find((candidate) => matches(seen, candidate));
        if (finding && free.delete(finding)) pairs.set(seen, finding);
      }
    }
  }
  return pairs;
}

/** Whether a finding that nothing continues has become part of another leak. */
export const isAbsorbed = (finding: Finding, observed: readonly Observed[]): boolean =>
  observed.some((seen) => seen.diagnosis.verdict !== 'watching' && seen.aliasIds.includes(finding.diagnosis.id));
