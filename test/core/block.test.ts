import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eachEntry } from '../../core/block/block.ts';
import { encodeBlock, StoredBlock } from '../../core/block/codec.ts';
import { mergeBlocks } from '../../core/block/merge.ts';
import { weightedSums } from '../../core/block/sum.ts';
import { VarintReader, VarintWriter } from '../../core/block/varints.ts';
import { DamagedObject, NewerFormat } from '../../core/common/errors.ts';
import { blockOf, foldedStack, HEAP } from '../support/profiles.ts';

const stack = fc.array(fc.constantFrom('a', 'b', 'c', 'é😀'), { maxLength: 4 }).map((names) => names.join(';'));
const value = fc.oneof(
  fc.nat(2),
  fc.nat(1e6),
  fc.maxSafeNat().map((n) => Math.floor(n / 1024)),
);
const point = fc.record({
  instance: fc.constantFrom('x', 'y'),
  types: fc.constantFrom(HEAP, ['goroutine/count'], ['samples/count', 'cpu/nanoseconds']),
  timeMs: fc.nat(20),
  rows: fc.dictionary(stack, fc.array(value, { minLength: 4, maxLength: 4 }), { maxKeys: 6 }),
});

const stored = (block) => new StoredBlock(encodeBlock(block, 'quick').bytes);
const toBlock = ({ instance, types, timeMs, rows }, id) =>
  blockOf(types, rows, { id, timeMs, source: { instance, labels: {} } });

/** Every point of the block, rebuilt, by id. */
function contentOf(block) {
  const content = [];
  const symbols = block.symbols('all');
  for (const { source, types, start, end } of block.streams) {
    for (let at = start; at < end; at++) {
      const weights = Float64Array.from(block.points.ids, (_, index) => (index === at ? 1 : 0));
      const columns = types.map(({ name }) => {
        const { sums } = weightedSums(block, name, weights, symbols.nodeCount);
        const rows = [...sums.entries()]
          .filter(([, sum]) => sum !== 0)
          .map(([node, sum]) => [foldedStack(symbols, node), sum]);
        return { name, total: block.totals(name)[at], rows: Object.fromEntries(rows) };
      });
      content.push({ id: block.points.ids[at], instance: source.instance, timeMs: block.points.timesMs[at], columns });
    }
  }
  return content.sort((a, b) => a.id - b.id);
}

const expectedContent = (points) =>
  points.map(({ instance, types, timeMs, rows }, id) => {
    const columns = types.map((type, column) => {
      const held = Object.entries(rows)
        .map(([folded, values]) => [folded, values[column]])
        .filter(([, v]) => v !== 0);
      return {
        name: type.split('/')[0],
        total: held.reduce((sum, [, v]) => sum + v, 0),
        rows: Object.fromEntries(held),
      };
    });
    return { id, instance, timeMs, columns };
  });

test('every profile survives any order, grouping and repetition of merging and storing, once', () => {
  const groupings = fc.array(fc.array(fc.nat(), { minLength: 1 }), { maxLength: 4 });
  fc.assert(
    fc.property(fc.array(point, { minLength: 1, maxLength: 25 }), groupings, fc.nat(3), (points, groups, dropped) => {
      const singles = points.map(toBlock);
      const partial = groups.map((group) => stored(mergeBlocks(group.map((index) => singles[index % singles.length]))));
      const whole = stored(mergeBlocks([...partial, stored(mergeBlocks(singles.toReversed()))]));
      expect(contentOf(whole)).toEqual(expectedContent(points));
      const keep = (block, at) => block.points.ids[at] % 4 !== dropped;
      expect(contentOf(mergeBlocks([whole], { keep }))).toEqual(
        expectedContent(points).filter(({ id }) => id % 4 !== dropped),
      );
    }),
    { seed: 3, numRuns: 200 },
  );
});

test('whole numbers of any size and sign survive as varints', () => {
  fc.assert(
    fc.property(
      fc.array(fc.oneof(fc.integer(), fc.maxSafeInteger(), fc.bigInt(-(2n ** 80n), 2n ** 80n).map(Number))),
      (numbers) => {
        const writer = new VarintWriter(0);
        for (const number of numbers) writer.int(number);
        const reader = new VarintReader(Buffer.from(writer.finish()));
        expect(numbers.map(() => reader.int())).toEqual(numbers);
      },
    ),
    { seed: 4 },
  );
});

const heapBlock = () =>
  mergeBlocks(
    [1, 2].map((timeMs) =>
      blockOf(HEAP, { 'main;live': [5, 50, timeMs, 10], 'main;freed': [7, 70, 0, 0] }, { timeMs }),
    ),
  );

test('a prefix of a block holds the gauges and only their stacks', () => {
  const { bytes, prefixBytes } = encodeBlock(heapBlock(), 'thorough');
  expect([...new StoredBlock(bytes.subarray(0, prefixBytes.points), false).totals('alloc_space')]).toEqual([120, 120]);
  const live = new StoredBlock(bytes.subarray(0, prefixBytes.live), false);
  expect(live.symbols('live').strings).toContain('live');
  expect(live.symbols('live').strings).not.toContain('freed');
  expect([...live.column('inuse_objects').changes]).toEqual([1, 1]);
});

test('a change to any byte of a block is noticed', () => {
  const { bytes } = encodeBlock(heapBlock(), 'quick');
  const VERSION_AT = 4;
  for (let at = 0; at < bytes.length; at++) {
    const changed = Buffer.from(bytes);
    changed[at] ^= 0x10;
    expect(() => new StoredBlock(changed), `byte ${at}`).toThrow(at === VERSION_AT ? NewerFormat : DamagedObject);
    expect(() => new StoredBlock(bytes.subarray(0, at)), `cut at ${at}`).toThrow(DamagedObject);
  }
});

test('a stored column gives the wanted entries, as the decoded one does', () => {
  const flags = fc.array(fc.nat(1), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(fc.array(point, { minLength: 1, maxLength: 25 }), flags, flags, (points, ofStacks, ofPoints) => {
      const block = stored(mergeBlocks(points.map(toBlock)));
      const type = points[0].types[0].split('/')[0];
      const wanted = {
        stacks: Uint8Array.from({ length: block.symbols('all').nodeCount }, (_, at) => ofStacks[at % ofStacks.length]),
        points: Float64Array.from(points, (_, at) => ofPoints[at % ofPoints.length]),
      };
      const entriesOf = (some) => {
        const entries = [];
        eachEntry(block, type, some, (...entry) => entries.push(entry));
        return entries.sort();
      };
      // Only the first pass reads the column as it is stored.
      const [first, second, all] = [wanted, wanted, {}].map(entriesOf);
      expect(first).toEqual(all.filter(([node, at]) => wanted.stacks[node] && wanted.points[at]));
      expect(second).toEqual(first);
    }),
    { seed: 16, numRuns: 100 },
  );
});
