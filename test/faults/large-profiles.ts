import { PbfWriter } from 'pbf';
import { MIB } from '../../core/limits.ts';
import { LEAK_SITE } from '../support/profiles.ts';

const NAMES = ['', 'alloc_objects', 'alloc_space', 'inuse_objects', 'inuse_space', 'count', 'bytes'];

/** An unzipped heap pprof of any size. `stackOf(sample)` gives function numbers below `functions`, leaf first. */
export function largePprof({ samples, functions, stackOf, nameLength = 0 }) {
  const writer = new PbfWriter();
  const message = (tag, ...fields) =>
    writer.writeMessage(tag, () => {
      for (const [field, value] of fields) writer.writeVarintField(field, value);
    });
  for (let type = 1; type <= 4; type++) message(1, [1, type], [2, 6 - (type % 2)]);
  for (let sample = 0; sample < samples; sample++) {
    writer.writeMessage(2, () => {
      writer.writePackedVarint(
        1,
        stackOf(sample).map((number) => number + 1),
      );
      writer.writePackedVarint(2, [2, 128, 1, 64]);
    });
  }
  for (let id = 1; id <= functions; id++) {
    writer.writeMessage(4, () => {
      writer.writeVarintField(1, id);
      message(4, [1, id]);
    });
    message(5, [1, id], [2, NAMES.length + id - 1]);
  }
  for (const name of NAMES) writer.writeStringField(6, name);
  for (let id = 1; id <= functions; id++) writer.writeStringField(6, `main.f${id}`.padEnd(nameLength, 'x'));
  return Buffer.from(writer.finish());
}

const SAMPLE_BYTES = MIB / 2;
export const LIVE_HEAP = ['inuse_objects/count', 'inuse_space/bytes'];

/** Rows for `pprofOf` of LIVE_HEAP: one sample in each of `count` stacks, beside a leak of `leakedMib`. */
export function rowsWith(count, stackOf, leakedMib = 0) {
  const rows = {
    'main.main;example.com/app/config.Load': [16, 16 * MIB],
    [`main.serve;example.com/app/orders.handle;${LEAK_SITE}`]: [4 + leakedMib, (4 + leakedMib) * MIB],
  };
  for (let n = 0; n < count; n++) rows[stackOf(n)] = [1, SAMPLE_BYTES];
  return rows;
}

/** The stacks of a program that compiles a function for each rule that it runs. */
export const generatedAt = (tick) => (n) =>
  `main.serve;example.com/app/rules.Run;example.com/app/rules.compiled_${tick}_${n}`;
