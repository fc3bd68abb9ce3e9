import Type, { type Static } from 'typebox';
import { Explanation } from './explanation.ts';
import { Amounts, Regression, Time } from './regression.ts';

/** The verdict on a workload as a whole. */
export const Assessment = Type.Object({
  workload: Type.String(),
  verdict: Type.Enum(['leak', 'watching', 'no-leak', 'not-enough-data', 'stale']),
  summary: Type.String({ description: 'All the fields below in plain words.' }),
  examined: Type.Object({
    from: Type.Optional(Time()),
    to: Type.Optional(Time()),
    instances: Type.Integer(),
    processes: Type.Integer(),
    sampleTypes: Type.Array(Type.String()),
  }),
  smallestSeenPerHour: Type.Optional(Amounts('The slowest steady leak that would have been seen.')),
  needed: Type.Optional(
    Type.Object({ profiles: Type.Integer(), minutes: Type.Number() }, { description: 'From one running process.' }),
  ),
  mixedReplicas: Type.Optional(
    Type.String({ description: 'Which tag to add, when replicas send under one name. Their profiles are not judged.' }),
  ),
  coarse: Type.Optional(
    Type.String({
      description: 'Present when there are too many distinct stacks to judge apart. Says which are merged.',
    }),
  ),
  peaks: Type.Optional(
    Type.Object(
      {
        instance: Type.String(),
        at: Time(),
        liveBytes: Type.Number(),
        limitBytes: Type.Number(),
        madeOf: Type.Array(Type.Object({ function: Type.String(), bytes: Type.Number() })),
      },
      { description: 'Memory that comes back, but whose peaks are near the limit.' },
    ),
  ),
  outsideHeap: Type.Optional(
    Type.Object(
      { instances: Type.Array(Type.String()), bytesPerHour: Type.Number() },
      { description: 'The resident size grows while the profiled heap does not.' },
    ),
  ),
  staleSince: Type.Optional(Time('The last profile, when no more are coming.')),
});
export type Assessment = Static<typeof Assessment>;

export const DamagedBlocks = Type.Array(Type.Object({ key: Type.String(), cause: Type.String() }), {
  description: 'Stored blocks that could not be read, and whose profiles are missing from this answer.',
});

/** The body of `GET /v1/regressions`. */
export const RegressionList = Type.Object({
  regressions: Type.Array(Regression, { description: 'Worst first.' }),
  assessment: Type.Optional(Assessment),
  explanation: Type.Optional(Explanation),
  next: Type.Optional(Type.String({ description: 'Present when there are more: send it as `cursor`.' })),
  damaged: Type.Optional(DamagedBlocks),
});
export type RegressionList = Static<typeof RegressionList>;
