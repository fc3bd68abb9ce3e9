import { type Block, scopeOf } from '../block/block.ts';
import { weightedSums } from '../block/sum.ts';
import { heavyCallers, heavyFunctions, importCoarsely } from '../coarse/coarse-stacks.ts';
import type { SampleType } from '../sample-types.ts';
import { sumOf } from '../statistics.ts';
import { type FrameDetail, SymbolBuilder } from '../symbols.ts';
import type { BlockSum } from './block-sums.ts';
import { stacksThrough } from './focus.ts';

/** One block's part in a merged profile. */
export interface Term {
  block: Block;
  weights: Float64Array;
  /** Only stacks through this function count. */
  focus?: string;
}

/**
 * Sums of blocks with their light stacks merged. Every block is first admitted and only then taken, so that a stack
 * has the same place in all of them: a counter's increase is the difference of two blocks.
 */
export class CoarseSums {
  readonly symbols = new SymbolBuilder();

  constructor(
    private readonly type: SampleType,
    private readonly detail: FrameDetail,
  ) {}

  /** Makes room for the calls that hold this share of the block's sum. */
  admit(term: Term, share: number): void {
    this.sum(term, share);
  }

  take(term: Term): BlockSum {
    return this.sum(term, Number.POSITIVE_INFINITY);
  }

  private sum({ block, weights, focus }: Term, share: number): BlockSum {
    const symbols = block.symbols(scopeOf(this.type));
    const { sums, residues } = weightedSums(block, this.type.name, weights, symbols.nodeCount);
    const isKept = focus === undefined ? undefined : stacksThrough(symbols, focus);
    const sizes = sums.map((sum, stack) => (isKept?.[stack] === 0 ? 0 : Math.abs(sum || residues[stack])));
    const least = share * (sumOf(sizes, Number) || 1);
    const numbers = importCoarsely({ symbols, weights: sizes, least, target: this.symbols }, [
      heavyFunctions(this.detail),
      heavyCallers,
    ]);
    const counts = (_: number, stack: number): boolean => sizes[stack] > 0;
    return { weights, stacks: numbers.filter(counts), sums: sums.filter(counts), residues: residues.filter(counts) };
  }
}
