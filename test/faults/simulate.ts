// Usage: tsx test/faults/simulate.ts [SEEDS] [FIRST_SEED] [s3|directory]
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { STORES, simulate } from './simulation/simulate.ts';

// The same system calls without the thread pool, whose trips would take most of the time.
for (const name of ['mkdir', 'rename', 'rm', 'unlink'])
  fs.promises[name] = async (...args) => fs[`${name}Sync`](...args);
for (const name of ['fsync', 'fdatasync']) fs[name] = (file, done) => done(null, fs[`${name}Sync`](file));
syncBuiltinESMExports();

const [seeds = 10_000, firstSeed = 0] = process.argv.slice(2, 4).map(Number);
for (const kind of process.argv[4] ? [process.argv[4]] : Object.keys(STORES)) {
  const totals = { store: kind, seeds: 0, failedSeeds: 0 };
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    try {
      for (const [what, count] of Object.entries(await simulate(seed, kind)))
        totals[what] = (totals[what] ?? 0) + count;
    } catch (error) {
      console.error(seeds === 1 ? error : error.message);
      totals.failedSeeds++;
      process.exitCode = 1;
    }
    if (++totals.seeds % 100 === 0 || totals.seeds === seeds) console.log(JSON.stringify(totals));
  }
}
