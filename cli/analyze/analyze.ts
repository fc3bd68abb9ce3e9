import { basename, resolve } from 'node:path';
import { StoredBlock } from '../../core/block/codec.ts';
import { withCpuFunctions } from '../../core/diagnose/cpu.ts';
import { type Judgement, judge } from '../../core/diagnose/judge.ts';
import { worded } from '../../core/diagnose/words/finding.ts';
import { Refusal } from '../../core/errors.ts';
import { HistoryBuilder } from '../../core/history/history-builder.ts';
import { valueTypeNamed } from '../../core/sample-types.ts';
import { UNNAMED_INSTANCE } from '../../core/source.ts';
import { ALL_TIME } from '../../core/time.ts';
import { makeUpload } from '../../core/upload.ts';
import { DEFAULT_TENANT } from '../../core/workload.ts';
import { compactBytesOf, type InputOptions, Inputs } from '../client/inputs.ts';
import { exitCodeOf, reportOf } from '../client/report.ts';
import { PackedProfiles } from './blocks.ts';
import { excerptLines, isExcerpt } from './excerpts.ts';
import { FewProfiles } from './few-profiles.ts';

export interface AnalyzeOptions extends InputOptions {
  workload?: string;
  json?: boolean;
  explain?: boolean;
}

/** Prints the verdict that a service would give on these files, and resolves to the exit code. */
export async function analyze(paths: string[], options: AnalyzeOptions): Promise<number> {
  const workload = options.workload ?? workloadOf(paths);
  const inputs = new Inputs(paths, options);
  const few = new FewProfiles();
  const blocks = await read(inputs, few, workload, options);
  const judgement = judgeBlocks(workload, blocks, options.explain);
  const hasTooFew = judgement.regressions.length === 0 && judgement.assessment.verdict === 'not-enough-data';
  // Beside a verdict, or in JSON, an excerpt gets only its line among the files that were left out.
  const excerpts = excerptLines(inputs.reportSkipped((file) => hasTooFew && !options.json && isExcerpt(file)));
  if (inputs.takenCount === 0) {
    console.log(excerpts.join('\n\n'));
    return exitCodeOf(judgement);
  }

  const summary = inputs.summary('Read').join('\n');
  if (options.json) {
    console.error(summary);
    console.log(JSON.stringify(judgement, null, 2));
  } else console.log([summary, ...excerpts, ...(hasTooFew ? few.report() : []), ...reportOf(judgement)].join('\n\n'));
  return exitCodeOf(judgement);
}

function judgeBlocks(workload: string, encoded: Buffer[], explains?: boolean): Judgement {
  const builder = new HistoryBuilder(ALL_TIME);
  // One is decoded at a time, so that memory does not follow the number of files.
  for (const bytes of encoded) {
    builder.add([new StoredBlock(bytes)]);
    if (builder.isOverfull) Array.from(builder.fold(false));
  }
  Array.from(builder.fold(false));
  const history = builder.history();
  const { regressions, ...rest } = judge(workload, history, { explains });
  const blocks = encoded.map((bytes) => new StoredBlock(bytes));
  return { regressions: regressions.map((found) => worded(withCpuFunctions(found, blocks), history.toMs)), ...rest };
}

function workloadOf([first, ...others]: string[]): string {
  return (others.length === 0 && first !== '-' && basename(resolve(first)).trim()) || 'the program';
}

async function read(inputs: Inputs, few: FewProfiles, workload: string, options: AnalyzeOptions): Promise<Buffer[]> {
  const { sampleType, deltas, memoryLimit: memoryLimitBytes } = options;
  const valueType = sampleType === undefined ? undefined : valueTypeNamed(sampleType);
  const packed = new PackedProfiles();
  for await (const found of inputs.profiles('Read')) {
    const { content, header, timeMs, instance = UNNAMED_INSTANCE } = found;
    const source = { instance, labels: {}, session: found.session, memoryLimitBytes };
    try {
      const sent = { format: header.format, bytes: compactBytesOf(content), source, valueType, deltas, timeMs };
      const [part] = makeUpload({ tenant: DEFAULT_TENANT, workload }, [sent], timeMs).parts;
      packed.add(part, content);
      few.add(found, part);
      inputs.taken(found);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      inputs.leftOut(found.path, error);
    }
  }
  return packed.finish();
}
