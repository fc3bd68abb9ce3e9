import { expect, test } from 'vitest';
import { HEALTHY } from '../../bench/detection/healthy.ts';
import { LEAKING } from '../../bench/detection/leaking.ts';
import { outcomeOf } from '../../bench/detection/outcome.ts';

// Sampling luck can spoil a run, and the benchmark counts how often. A broken rule spoils most of them.
test.each([...LEAKING, ...HEALTHY])('$name is judged rightly in two runs of three', (scenario) => {
  const faults = [0, 1].map((seed) => outcomeOf(scenario, seed));
  if (faults.flat().length > 0) faults.push(outcomeOf(scenario, 2));
  expect(faults.filter((ofRun) => ofRun.length > 0).slice(1)).toEqual([]);
});
