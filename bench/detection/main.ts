// Prints the figures of docs/detection.md:  npx tsx bench/detection/main.ts [scenarios|smallest] [--runs N]
import { parseArgs } from 'node:util';
import { detect } from '../../core/detect/detect.ts';
import { Recorder } from '../first-week/recorder.ts';
import { Simulation } from '../first-week/simulation.ts';
import { HEALTHY } from './healthy.ts';
import { LEAKING } from './leaking.ts';
import { daily, type SiteModel, type WorkloadModel } from './model.ts';
import { outcomeOf } from './outcome.ts';
import { leak, stuck } from './parts.ts';
import { Random } from './random.ts';

const seeds = (count: number): number[] => [...Array(count).keys()];
const row = (...cells: (string | number)[]): void => console.log(`| ${cells.join(' | ')} |`);

function scenarios(runs = 20): void {
  row('Scenarios', 'Runs', 'Right', 'Those that went wrong');
  for (const [name, table] of Object.entries({ Leaking: LEAKING, Healthy: HEALTHY })) {
    const wrongs = table.map((scenario) => seeds(runs).filter((seed) => outcomeOf(scenario, seed).length > 0).length);
    const total = table.length * runs;
    const failing = table.flatMap((scenario, index) =>
      wrongs[index] > 0 ? `${scenario.name} (${wrongs[index]})` : [],
    );
    row(`${name}: ${table.length}`, total, total - wrongs.reduce((sum, count) => sum + count), failing.join(', '));
  }
}

/** The lowest rate, in steps of a fifth from one that is never enough, that is found in time in nine runs of ten. */
function smallestRate(model: Omit<WorkloadModel, 'sites'>, siteAt: (rate: number) => SiteModel, runs: number): number {
  const isFound = (rate: number, seed: number): boolean => {
    const site = siteAt(rate);
    const history = new Recorder(new Simulation({ ...model, sites: [site] }, new Random(seed))).historyAt(model.hours);
    return detect(history).growths.some(
      ({ verdict, callSite }) => verdict === 'leak' && (site.stack as string[]).includes(callSite.function),
    );
  };
  let rate = 4 / model.hours;
  for (let missed = 0, seed = 0; seed < runs; seed++) {
    if (isFound(rate, seed) || ++missed <= runs / 10) continue;
    [rate, missed, seed] = [rate * 1.2, 0, -1];
  }
  return rate;
}

function smallest(runs = 20): void {
  row('Found within', 'Cadence', 'Heap, MiB an hour', 'Goroutines an hour');
  for (const [name, model] of Object.entries({
    'Three hours': { hours: 3, cadenceSeconds: 30 },
    'A day': { hours: 24, cadenceSeconds: 120, load: daily },
    'A week': { hours: 7 * 24, cadenceSeconds: 900, load: daily },
  })) {
    const rates = [leak, stuck].map((site) => smallestRate(model, (rate) => site(({ work }) => rate * work()), runs));
    row(name, `${model.cadenceSeconds} s`, ...rates.map((rate) => rate.toPrecision(2)));
  }
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { runs: { type: 'string' } } });
for (const [name, print] of Object.entries({ scenarios, smallest })) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  print(values.runs === undefined ? undefined : Number(values.runs));
  console.log();
}
