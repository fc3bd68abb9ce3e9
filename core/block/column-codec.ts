import { DamagedObject } from '../common/errors.ts';
import type { Column, StoredColumn } from './block.ts';
import { VarintReader, VarintWriter } from './varints.ts';

// Stored stack by stack, though read point by point: a sampled stack moves by the same few amounts again and again,
// which the compressor sees only when they stand together.

export function encodeColumn(
  { offsets, stacks, changes }: Column,
  nodeNumbers: Int32Array,
  nodeCount: number,
): Uint8Array {
  const starts = new Int32Array(nodeCount + 1);
  for (let entry = 0; entry < stacks.length; entry++) starts[nodeNumbers[stacks[entry]] + 1]++;
  const heads = new VarintWriter();
  let stackCount = 0;
  for (let stack = 0, previous = 0; stack < nodeCount; stack++) {
    if (starts[stack + 1] > 0) {
      heads.uint(stack - previous);
      heads.uint(starts[stack + 1]);
      previous = stack;
      stackCount++;
    }
    starts[stack + 1] += starts[stack];
  }
  const sortedPoints = new Int32Array(stacks.length);
  const sortedChanges = new Float64Array(stacks.length);
  for (let point = 0, entry = 0; entry < stacks.length; point++) {
    for (const end = offsets[point + 1]; entry < end; entry++) {
      const at = starts[nodeNumbers[stacks[entry]]]++;
      sortedPoints[at] = point;
      sortedChanges[at] = changes[entry];
    }
  }

  const gaps = new VarintWriter(stacks.length);
  const values = new VarintWriter(stacks.length * 3);
  for (let stack = 0, at = 0; at < stacks.length; stack++) {
    for (let point = 0, end = starts[stack]; at < end; at++) {
      gaps.uint(sortedPoints[at] - point);
      point = sortedPoints[at];
      values.int(sortedChanges[at]);
    }
  }
  const writer = new VarintWriter(stacks.length * 5);
  writer.uint(stacks.length);
  writer.uint(stackCount);
  for (const part of [heads, gaps, values]) writer.blob(part.finish());
  return writer.finish();
}

function openColumn(bytes: Buffer) {
  const reader = new VarintReader(bytes);
  const entryCount = reader.count();
  const stackCount = reader.count();
  const [heads, gaps, values] = [0, 1, 2].map(() => new VarintReader(reader.blob()));
  return { entryCount, stackCount, heads, gaps, values };
}

export const storedColumn =
  (bytes: Buffer, pointCount: number, nodeCount: number): StoredColumn =>
  ({ stacks, points }, visit) => {
    const { entryCount, stackCount, heads, gaps, values } = openColumn(bytes);
    let at = 0;
    for (let head = 0, stack = 0; head < stackCount; head++) {
      stack += heads.below(nodeCount - stack);
      const count = heads.below(entryCount - at + 1);
      at += count;
      if (stacks?.[stack] === 0) {
        gaps.skip(count);
        values.skip(count);
        continue;
      }
      for (let left = count, point = 0; left > 0; left--) {
        point += gaps.below(pointCount - point);
        if (points?.[point] === 0) values.skip(1);
        else visit(stack, point, values.int());
      }
    }
    if (at !== entryCount) throw new DamagedObject('a column lacks entries');
  };

export function decodeColumn(bytes: Buffer, pointCount: number, nodeCount: number): Column {
  const { entryCount, stackCount, heads, gaps, values } = openColumn(bytes);
  const offsets = new Int32Array(pointCount + 1);
  const points = new Int32Array(entryCount);
  const headStacks = new Int32Array(stackCount);
  const headEnds = new Int32Array(stackCount);
  let at = 0;
  for (let head = 0, stack = 0; head < stackCount; head++) {
    stack += heads.below(nodeCount - stack);
    headStacks[head] = stack;
    headEnds[head] = at + heads.below(entryCount - at + 1);
    for (let point = 0, end = headEnds[head]; at < end; at++) {
      point += gaps.below(pointCount - point);
      points[at] = point;
      offsets[point + 1]++;
    }
  }
  if (at !== entryCount) throw new DamagedObject('a column lacks entries');
  for (let point = 0; point < pointCount; point++) offsets[point + 1] += offsets[point];

  const next = offsets.slice();
  const stacks = new Int32Array(entryCount);
  const changes = new Float64Array(entryCount);
  for (let head = 0, from = 0; head < stackCount; head++) {
    for (const end = headEnds[head]; from < end; from++) {
      const entry = next[points[from]]++;
      stacks[entry] = headStacks[head];
      changes[entry] = values.int();
    }
  }
  return { offsets, stacks, changes };
}
