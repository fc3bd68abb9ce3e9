import Type from 'typebox';
import { Refusal } from '../../core/common/errors.ts';
import { ALL_TIME } from '../../core/common/time.ts';
import { parseMaxIncrease } from '../../core/compare/gate.ts';
import { parseLabels } from '../../core/model/parameters.ts';
import { requireManifest } from '../../storage/current-manifest.ts';
import { PROBLEMS } from '../common/problems.ts';
import type { QueryRoutes } from '../query/answers.ts';
import { parseSelector, SelectorParameters } from '../query/selector.ts';
import { MaxNodes } from '../query/stacks.ts';
import { pageParameters } from '../schemas/paging.ts';
import { parseRange, timeParameter } from '../schemas/parameters.ts';
import { compare } from './comparison.ts';
import { ComparisonReply } from './reply.ts';

const schema = {
  operationId: 'getComparison',
  summary: 'Compare what one instance holds',
  description:
    'Gauges are averaged and counters are rates, both for one instance. Without `from`, a side is its own last week ' +
    'of data. The base keeps the labels and the range of the selection where it has profiles under them.',
  querystring: Type.Object({
    ...SelectorParameters,
    baseLabel: Type.Optional(Type.Array(Type.String(), { description: '`name=value`. May repeat.' })),
    baseInstance: Type.Optional(Type.String()),
    baseFrom: Type.Optional(timeParameter('Inclusive.')),
    baseTo: Type.Optional(timeParameter('Inclusive.')),
    likeAge: Type.Optional(Type.Boolean({ description: 'Keeps only the profiles of processes of like age.' })),
    maxIncrease: Type.Optional(Type.String({ description: 'Such as `10%`. Adds `gate`, and implies `likeAge`.' })),
    maxNodes: MaxNodes,
    ...pageParameters(1000),
  }),
  response: { 200: ComparisonReply, ...PROBLEMS },
};

export const comparisonRoutes: QueryRoutes = (app, { storage, platform }, answers) => {
  app.get('/v1/comparison', { schema, config: { scope: 'read' } }, async ({ tenant, query }, reply) => {
    const { baseFrom: from, baseTo: to, baseInstance: instance, baseLabel, maxNodes, limit, offset } = query;
    if ((from ?? to ?? instance ?? baseLabel) === undefined) {
      throw new Refusal('invalid', 'A comparison needs a base. Give baseLabel, baseInstance, baseFrom or baseTo.');
    }
    const maxIncrease = query.maxIncrease === undefined ? undefined : parseMaxIncrease(query.maxIncrease);
    const manifest = await requireManifest(storage, { tenant, workload: query.workload });
    const nowMs = platform.now();
    const range = (from ?? to) === undefined ? undefined : parseRange({ from, to }, nowMs);
    const comparisonQuery = {
      selector: parseSelector(query, manifest, nowMs),
      base: { instance, labels: parseLabels(baseLabel), range },
      likeAge: query.likeAge ?? maxIncrease !== undefined,
      isGated: maxIncrease !== undefined,
    };
    const options = { maxIncrease, maxNodes, limit, offset };
    return answers.json<ComparisonReply>(
      reply,
      { manifest, ranges: [ALL_TIME], parameters: [comparisonQuery, options] },
      (scan) => compare(answers.merger, scan, comparisonQuery, options),
    );
  });
};
