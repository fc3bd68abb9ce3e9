import { cpus, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { generateRecording } from './generate.ts';
import { readRecordings } from './recording.ts';
import { bill } from './scenarios/bill.ts';
import { farStore } from './scenarios/far-store.ts';
import { findings } from './scenarios/findings.ts';
import { formats } from './scenarios/formats.ts';
import { functions } from './scenarios/functions.ts';
import { growth } from './scenarios/growth.ts';
import { burst, live } from './scenarios/ingest.ts';
import { interfaces } from './scenarios/interfaces.ts';
import { longRange } from './scenarios/long-range.ts';
import { page } from './scenarios/page.ts';
import { parse } from './scenarios/parse.ts';
import { fleet, queries } from './scenarios/queries.ts';
import type { Scenario } from './scenarios/scenario.ts';
import { soak } from './scenarios/soak.ts';
import { stored } from './scenarios/stored.ts';
import { workers } from './scenarios/workers.ts';
import { startMinio } from './systems/minio.ts';
import { pyroscope } from './systems/pyroscope.ts';
import { tidemark, tidemarkOn } from './systems/tidemark.ts';

const SCENARIOS: Record<string, Scenario> = {
  burst,
  live,
  queries,
  fleet,
  stored,
  parse,
  bill,
  functions,
  findings,
  growth,
  'far-store': farStore,
  'long-range': longRange,
  workers,
  interfaces,
  formats,
  page,
  soak,
};

const command = new Command('npm run bench --')
  .description('Measures Tidemark on Linux, beside Pyroscope if it is given. docs/performance.md has the method.')
  .argument('[folders...]', 'of .pb.gz files, with a sub-folder for each process; generated profiles by default')
  .option('--pyroscope <path>', 'a Pyroscope 2 binary')
  .option('--minio <path>', 'a MinIO binary, on which both then store')
  .option('--delay-ms <count>', 'added to each request to MinIO', Number, 30)
  .option('--settle-seconds <count>', 'for both to compact, before they are queried', Number, 120)
  .option('--warm-up-minutes <count>', 'of "live", before the two that are measured', Number, 1)
  .option('--redis <path>', 'redis-server, for the scenario "workers"')
  .option('--chromium <path>', 'for the scenario "page"')
  .option('--runs <count>', 'turns for each service', Number, 3)
  .option('--minutes <count>', 'the length of "soak" and of "functions"', Number, 30)
  .addOption(new Option('--type <type>', 'use only the heap or the CPU profiles').choices(['inuse_space', 'cpu']))
  .addOption(new Option('--only <scenarios...>').choices(Object.keys(SCENARIOS)).default(['burst', 'queries']))
  .parse();
const options = command.opts<{
  pyroscope?: string;
  minio?: string;
  delayMs: number;
  settleSeconds: number;
  warmUpMinutes: number;
  redis?: string;
  chromium?: string;
  runs: number;
  minutes: number;
  type?: string;
  only: string[];
}>();

const found =
  command.args.length > 0 ? command.args.flatMap(readRecordings) : [generateRecording({ stacks: 4000, profiles: 240 })];
const recordings = found.filter(({ sampleType }) => sampleType === (options.type ?? sampleType));
if (recordings.length === 0) command.error('The folders hold no such profile named *.pb.gz.');
const bucket = options.minio ? await startMinio(resolve(options.minio), options.delayMs) : undefined;
const systems = [bucket ? tidemarkOn(bucket) : tidemark];
if (options.pyroscope) systems.push(pyroscope(resolve(options.pyroscope), bucket));

console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}. Medians (least–most).`,
);
for (const name of options.only) await SCENARIOS[name]({ ...options, recordings, systems, bucket });
process.exit(0);
