import { detect } from '../../core/detect/detect.ts';
import type { Growth } from '../../core/detect/growth.ts';
import { Recorder } from '../first-week/recorder.ts';
import { Simulation } from '../first-week/simulation.ts';
import { Random } from './random.ts';
import { modelOf, type Scenario } from './scenario.ts';

const CHECKS = 20;

/** Runs a scenario, judges it twenty times, and says what went wrong. */
export function outcomeOf(scenario: Scenario, seed: number): string[] {
  const { callSites, instances, verdict = 'leak', settledHours = 0 } = scenario;
  // The name is part of the seed, so that scenarios do not all share one background.
  const random = new Random(
    [...scenario.name].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), seed),
  );
  const simulation = new Simulation(modelOf(scenario, random), random);
  const recorder = new Recorder(simulation);
  const culprits = simulation.model.sites.flatMap(({ stack }) => (Array.isArray(stack) ? stack : stack('1')));
  const isTrue = ({ callSite, processes }: Growth): boolean =>
    callSites.length > 0 &&
    [...callSites, ...culprits].some((name) => name.split(':')[0] === callSite.function) &&
    processes.every(({ process }) => instances?.some((number) => process.source.instance === `pod-${number}`) ?? true);
  const faults = new Set<string>();
  const memo = new Map<string, unknown>();
  let growths: Growth[] = [];
  for (let check = 1; check <= CHECKS; check++) {
    const hours = (simulation.model.hours * check) / CHECKS;
    ({ growths } = detect(recorder.historyAt(hours), { memo }));
    const isDue = ({ confidence }: Growth): boolean => hours >= settledHours || confidence === 'confirmed';
    const wrong = growths.filter((growth) => growth.verdict === 'leak' && isDue(growth) && !isTrue(growth));
    for (const { callSite } of wrong) faults.add(`blamed ${callSite.function} at ${hours.toFixed(1)} h`);
  }
  const found = growths.filter((growth) => growth.verdict === verdict).map(({ callSite }) => callSite.function);
  if (found.sort().join() !== callSites.toSorted().join()) faults.add(`ended with [${found}]`);
  return [...faults];
}
