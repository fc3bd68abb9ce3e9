import Type, { type Static } from 'typebox';
import { rfc3339 } from '../../core/common/time.ts';
import { LabelIndex, type LabelValue } from '../../core/query/labels.ts';
import { requireManifest } from '../../storage/current-manifest.ts';
import { PROBLEMS } from '../common/problems.ts';
import { pageOf, pageParameters } from '../schemas/paging.ts';
import { LabelsReply, LabelValuesReply } from '../schemas/replies.ts';
import type { QueryRoutes } from './answers.ts';
import { eachOutlined } from './each-outlined.ts';
import type { Scan } from './scan.ts';
import { parseSelection, requireType, SelectorParameters, SourceParameters } from './selector.ts';

const VALUES_WITH_NAME = 100;

const querystring = Type.Object({
  ...SourceParameters,
  sampleType: Type.Optional(SelectorParameters.sampleType),
  ...pageParameters(1000),
});

const namesSchema = {
  operationId: 'listLabels',
  summary: "List a workload's labels",
  querystring,
  response: { 200: LabelsReply, ...PROBLEMS },
};

const valuesSchema = {
  operationId: 'listLabelValues',
  summary: "List one label's values",
  params: Type.Object({ name: Type.String({ minLength: 1, description: 'A label, or `instance`.' }) }),
  querystring,
  response: { 200: LabelValuesReply, ...PROBLEMS },
};

const described = ({ value, fromMs, toMs }: LabelValue) => ({
  value,
  firstProfileAt: rfc3339(fromMs),
  lastProfileAt: rfc3339(toMs),
});

export const labelRoutes: QueryRoutes = (app, { storage, platform }, answers) => {
  const config = { scope: 'read' } as const;

  async function prepare(tenant: string, query: Static<typeof querystring>, name?: string) {
    const manifest = await requireManifest(storage, { tenant, workload: query.workload });
    const selection = parseSelection(query, platform.now());
    const type = query.sampleType === undefined ? undefined : requireType(manifest, query.sampleType).name;
    async function readIndex(scan: Scan): Promise<LabelIndex> {
      const index = new LabelIndex(selection, type, name);
      await eachOutlined(scan, selection, type, (outlined) => index.add(outlined));
      return index;
    }
    const parameters = [selection, type, name, query.limit, query.offset];
    return { question: { manifest, ranges: [selection], parameters }, readIndex };
  }

  app.get('/v1/labels', { schema: namesSchema, config }, async ({ tenant, query }, reply) => {
    const { question, readIndex } = await prepare(tenant, query);
    return answers.json<LabelsReply>(reply, question, async (scan) => {
      const index = await readIndex(scan);
      const { page, nextOffset } = pageOf(index.names(), query);
      const labels = page.map((name) => {
        const values = index.values(name);
        return { name, valueCount: values.length, values: values.slice(0, VALUES_WITH_NAME).map(described) };
      });
      return { labels, nextOffset };
    });
  });

  app.get('/v1/labels/:name', { schema: valuesSchema, config }, async ({ tenant, query, params }, reply) => {
    const { question, readIndex } = await prepare(tenant, query, params.name);
    return answers.json<LabelValuesReply>(reply, question, async (scan) => {
      const { page, nextOffset } = pageOf((await readIndex(scan)).values(params.name), query);
      return { values: page.map(described), nextOffset };
    });
  });
};
