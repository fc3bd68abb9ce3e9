// The replies of the query routes. The page imports their types.
import Type, { type Static, type TSchema } from 'typebox';
import { MEANINGS } from '../../core/query/weights.ts';
import { NextOffset } from './paging.ts';
import { Timestamp } from './parameters.ts';

const list = <Item extends TSchema>(item: Item, description: string) => Type.Array(item, { description });

const Labels = Type.Unsafe<Record<string, string>>({ type: 'object', additionalProperties: { type: 'string' } });
const Unit = Type.String({ description: 'Such as `bytes`, `count` or `nanoseconds`.' });
const Warnings = list(
  Type.String(),
  'One for each damaged block, which the answer leaves out, and one when light calls are merged.',
);

export const SeriesReply = Type.Object({
  unit: Unit,
  stepSeconds: Type.Optional(Type.Number({ description: 'Absent with `step=raw`.' })),
  series: Type.Array(
    Type.Object({
      name: Type.String({ description: 'The instance, the value of the `groupBy` label, or the workload.' }),
      instance: Type.Optional(Type.String({ description: 'Present unless `groupBy` joins instances.' })),
      labels: Labels,
      points: list(Type.Array(Type.Number(), { minItems: 2, maxItems: 2 }), '`[unixMs, value]`, in order of time.'),
    }),
  ),
  warnings: Warnings,
});
export type SeriesReply = Static<typeof SeriesReply>;

const MergeFacts = {
  total: Type.Number(),
  meaning: Type.Enum(MEANINGS, {
    description:
      "`average`: the time average of the instances' sum. `increase`: what a counter gained. " +
      '`instant`: the values of profiles that were all taken at one moment.',
  }),
  profiles: Type.Integer({ description: 'How many were selected.' }),
};

const Row = {
  function: Type.String(),
  flat: Type.Number({ description: 'In the function itself.' }),
  cum: Type.Number({ description: 'In the function and all that it calls.' }),
};

export const TopReply = Type.Object({
  unit: Unit,
  ...MergeFacts,
  rows: list(Type.Object(Row), 'By `flat`, then `cum`, then name.'),
  nextOffset: NextOffset,
  warnings: Warnings,
});
export type TopReply = Static<typeof TopReply>;

const Graph = {
  functions: Type.Array(Type.String()),
  depths: list(Type.Integer(), 'One entry for each node, each before its children. Outermost frames have depth 0.'),
  names: list(Type.Integer(), 'For each node, an index into `functions`.'),
  totals: list(Type.Number(), 'For each node, its value with all that it calls.'),
  selves: list(Type.Number(), 'For each node, its own value.'),
  omittedNodes: Type.Integer({ description: 'The narrowest, beyond `maxNodes`. They still count in `totals`.' }),
};

export const FlameGraphReply = Type.Object({ unit: Unit, ...MergeFacts, ...Graph, warnings: Warnings });
export type FlameGraphReply = Static<typeof FlameGraphReply>;

export const DiffReply = Type.Object({
  unit: Unit,
  ...MergeFacts,
  base: Type.Object(MergeFacts),
  rows: list(
    Type.Object({ ...Row, baseFlat: Type.Number(), baseCum: Type.Number() }),
    'By the size of the change in `flat`, then in `cum`, then name.',
  ),
  nextOffset: NextOffset,
  flameGraph: Type.Object({ ...Graph, baseTotals: Type.Array(Type.Number()), baseSelves: Type.Array(Type.Number()) }),
  warnings: Warnings,
});
export type DiffReply = Static<typeof DiffReply>;

export const PprofLinkReply = Type.Object({ path: Type.String({ description: "To follow the service's URL." }) });
export type PprofLinkReply = Static<typeof PprofLinkReply>;

const LabelValues = list(
  Type.Object({ value: Type.String(), firstProfileAt: Timestamp, lastProfileAt: Timestamp }),
  'The most recently seen first.',
);

export const LabelsReply = Type.Object({
  labels: list(
    Type.Object({ name: Type.String(), valueCount: Type.Integer(), values: LabelValues }),
    'By name, `instance` among them, each with its first 100 values.',
  ),
  nextOffset: NextOffset,
  warnings: Warnings,
});
export type LabelsReply = Static<typeof LabelsReply>;

export const LabelValuesReply = Type.Object({ values: LabelValues, nextOffset: NextOffset, warnings: Warnings });
export type LabelValuesReply = Static<typeof LabelValuesReply>;
