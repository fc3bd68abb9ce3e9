// Reads the points that a selection takes, from folds where they may stand in and from blocks elsewhere.
import { type Block, scopeOf } from '../core/block/block.ts';
import type { Depth } from '../core/block/codec.ts';
import { Refusal } from '../core/common/errors.ts';
import { overlaps, type TimeRange } from '../core/common/time.ts';
import { FocusedRows, ROWS_PER_POINT } from '../core/fold/rows.ts';
import type { SampleType } from '../core/profile/sample-types.ts';
import { LabelBudget, SHORT_VALUE_LENGTH, withShortValues } from '../core/query/label-budget.ts';
import { QUERY_LIMITS } from '../core/query/limits.ts';
import { Outline } from '../core/query/outline.ts';
import { contains } from '../core/query/windows.ts';
import type { Selection } from '../core/timeline/timelines.ts';
import { blocksOver, type Cover, coverOf } from './fold-entries.ts';
import type { TypeFold } from './folds.ts';
import type { BlockEntry, FoldEntry, Manifest } from './manifest.ts';
import type { Scan } from './scan.ts';

export interface Outlines {
  outlines: Map<BlockEntry, Outline>;
  folded: Map<TypeFold, Outline>;
}

export interface OutlineQuery {
  selection: Selection & { type: SampleType };
  /** Which folds may stand in for their profiles. */
  allows: (fold: FoldEntry) => boolean;
  /** How much of the blocks to fetch. It may refuse them. */
  depthOf: (entries: BlockEntry[]) => Depth;
  /** Narrows the values to the stacks through this function. */
  focus?: string;
  /** Whether long labels are refused, where a query would shorten them. */
  needsWholeLabels?: boolean;
}

export const entriesOver = ({ blocks }: Manifest, ranges: readonly TimeRange[], type?: string): BlockEntry[] =>
  blocks.filter(
    (entry) => ranges.some((range) => overlaps(entry, range)) && (type === undefined || entry.types.includes(type)),
  );

/** With no type, only folds that have all the types of their blocks count. */
export function coverIn(
  scan: Scan,
  range: TimeRange,
  type?: string,
  allows: OutlineQuery['allows'] = () => true,
): Cover {
  const { manifest, unreadableFolds } = scan;
  const typesOver = (fold: FoldEntry): string[] =>
    type === undefined ? blocksOver(manifest, fold).flatMap(({ types }) => types) : [type];
  return coverOf(
    manifest,
    range,
    (fold) =>
      allows(fold) && !unreadableFolds.has(fold.name) && typesOver(fold).every((one) => fold.types.includes(one)),
  );
}

export async function readOutlines(scan: Scan, reading: OutlineQuery, shortens = false): Promise<Outlines> {
  const { selection, focus, needsWholeLabels } = reading;
  const { type } = selection;
  const unreadableBefore = scan.unreadableFolds.size;
  const { folds, rest } = coverIn(scan, selection, type.name, reading.allows);
  const entries = entriesOver(scan.manifest, rest, type.name);
  const depth = reading.depthOf(entries);
  const read: Outlines = { outlines: new Map(), folded: new Map() };
  const labels = new LabelBudget();
  const mustShorten = (): boolean => !shortens && !needsWholeLabels && labels.hasTooMuchText;
  let profiles = 0;
  const admit = (outline: Outline): Outline => {
    for (const stream of outline.streams) {
      stream.source = labels.shared(shortens ? withShortValues(stream.source, selection.labels) : stream.source);
    }
    profiles += outline.pointCount;
    if (profiles <= QUERY_LIMITS.selectedProfiles) return outline;
    const cause = `The selection has more profiles than the limit of ${QUERY_LIMITS.selectedProfiles} for one query.`;
    throw new Refusal('invalid', `${cause} Shorten the range, or name an instance or a label.`);
  };

  await scan.eachFold(folds, type.name, (fold) => {
    if (!mustShorten()) read.folded.set(fold, admit(new Outline(fold.skeleton, selection, type)));
  });
  if (focus !== undefined) await focusFolded(scan, read.folded, type, focus);
  if (scan.unreadableFolds.size > unreadableBefore) return readOutlines(scan, reading, shortens);

  const visit = (block: Block, entry: BlockEntry): void => {
    const ranges = rest.filter((range) => overlaps(range, entry));
    const outline = new Outline(block, selection, type, contains(ranges[0], entry) ? undefined : ranges);
    if (focus !== undefined) outline.focusOn(focus, block, type);
    read.outlines.set(entry, admit(outline));
  };
  await scan.each(entries, depth, visit, { isDone: mustShorten, column: focus && type.name });
  if (!mustShorten()) return read;
  scan.warnings.add(
    `The labels of ${scan.manifest.workload} are so long that values are shortened to ${SHORT_VALUE_LENGTH} characters. Name an instance to see them whole.`,
  );
  return readOutlines(scan, reading, true);
}

export const allOutlines = ({ outlines, folded }: Outlines): Outline[] => [...folded.values(), ...outlines.values()];

/** Each of a fold's blocks of rows, with the number of its first row. */
export function firstRowsOf(rowBlocks: readonly BlockEntry[]): Map<BlockEntry, number> {
  let next = 0;
  return new Map(
    rowBlocks.map((entry) => {
      next += entry.points;
      return [entry, next - entry.points];
    }),
  );
}

async function focusFolded(scan: Scan, folded: Outlines['folded'], type: SampleType, focus: string): Promise<void> {
  const wanted = new Map<BlockEntry, { rows: FocusedRows; firstRow: number }>();
  const all = [...folded].map(([fold, outline]) => {
    const rows = new FocusedRows(fold.skeleton, focus);
    const selectedRows = outline.streamOrigins.map((point) => point * ROWS_PER_POINT);
    for (const [entry, firstRow] of firstRowsOf(fold.rowBlocks)) {
      const isSelected = selectedRows.some((row) => row >= firstRow && row < firstRow + entry.points);
      if (isSelected) wanted.set(entry, { rows, firstRow });
    }
    return { rows, outline };
  });
  const visit = (block: Block, entry: BlockEntry): void => {
    const part = wanted.get(entry);
    part?.rows.add(block, type, part.firstRow);
  };
  await scan.each([...wanted.keys()], scopeOf(type), visit, { column: type.name });
  for (const { rows, outline } of all) rows.applyTo(outline);
}
