import { expect, test } from 'vitest';
import { Random } from '../../bench/detection/random.ts';
import { MIB } from '../../core/common/limits.ts';
import { estimateOf } from '../../core/compare/estimate.ts';
import { gateOf } from '../../core/compare/gate.ts';

const PERIOD = MIB / 2;
const TRIALS = 1000;
const timeline = { type: { name: 'inuse_space' }, runs: [{ stream: { period: PERIOD } }] };

/** Each process samples four fifths of its heap once, at its start, and the rest anew for each of 15 profiles. */
function sideOf(random, pods, mib) {
  const sampled = (share) => PERIOD * random.poisson((share * mib * MIB) / PERIOD);
  const processes = Array.from({ length: pods }, () => {
    const kept = sampled(0.8);
    return {
      timeline,
      readings: Array.from({ length: 15 }, () => ({ lengthMs: 1, profiles: 1, value: kept + sampled(0.2) })),
    };
  });
  return estimateOf(processes);
}

function sharesOf(mib, basePods, pods, increase) {
  const random = new Random(1);
  const shares = { pass: 0, fail: 0, unclear: 0 };
  for (let trial = 0; trial < TRIALS; trial++) {
    const { verdict } = gateOf(sideOf(random, pods, mib * (1 + increase)), sideOf(random, basePods, mib), 0.1);
    shares[verdict] += 1 / TRIALS;
  }
  if (process.env.SHOW_FIGURES) console.log({ mib, basePods, pods, increase }, shares);
  return shares;
}

test.for([
  [20, 1, 1],
  [20, 3, 3],
  [100, 1, 1],
  [100, 6, 1],
  [100, 3, 3],
  [500, 3, 3],
])('with %i MiB on %i and %i instances, noise seldom fails a release or passes a regression', ([mib, ...pods]) => {
  expect(sharesOf(mib, ...pods, 0).fail).toBeLessThan(0.015);
  const { pass, fail } = sharesOf(mib, ...pods, 0.6);
  expect(pass).toBeLessThan(0.05);
  if (mib >= 100) expect(fail).toBeGreaterThan(0.95);
});
