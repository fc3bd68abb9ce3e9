import { type Block, eachEntry, typeIn } from './block.ts';

/**
 * Bytes times milliseconds outgrow a double, and rounding would then make an answer depend on how profiles are spread
 * over blocks. So each sum is also kept modulo 2^32, which is exact and far wider than the rounding error, and the two
 * together give the true sum.
 */
export interface ExactSums {
  sums: Float64Array;
  residues: Int32Array;
}

/**
 * For each of the block's stacks, the sum of each point's profile times its weight. No profile is rebuilt: a change
 * counts for its own point and for every later point of its stream.
 */
export function weightedSums(block: Block, type: string, weights: Float64Array, stackCount: number): ExactSums {
  const sums = new Float64Array(stackCount);
  const residues = new Int32Array(stackCount);
  const factors = new Float64Array(weights.length);
  for (const stream of block.streams) {
    const kind = typeIn(stream, type)?.kind;
    for (let point = stream.end - 1, weight = 0; kind && point >= stream.start; point--) {
      weight = kind === 'delta' ? weights[point] : weight + weights[point];
      factors[point] = weight;
    }
  }
  eachEntry(block, type, { points: factors }, (stack, point, change) => {
    sums[stack] += change * factors[point];
    residues[stack] += Math.imul(change, factors[point]);
  });
  return { sums, residues };
}
