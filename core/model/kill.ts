import Type, { type Static } from 'typebox';
import { DamagedBlocks, SetAsideWorkloads } from './assessment.ts';
import { Time } from './regression.ts';

const Kill = Type.Object({
  workload: Type.String(),
  instance: Type.String(),
  labels: Type.Record(Type.String(), Type.String()),
  time: Time("The process's last profile. It died before it could send the next."),
  sign: Type.Enum(['reported', 'at-limit', 'loop'], {
    description: '`reported` by the sender, seen `at-limit`, or one of a `loop` of restarts at one size.',
  }),
  restarts: Type.Integer({ description: 'Over 1 when the instance restarted again before it sent another profile.' }),
  usedBytes: Type.Number({ description: 'The resident size at the last profile, or an estimate of it.' }),
  limitBytes: Type.Optional(Type.Number()),
  functions: Type.Array(Type.Object({ function: Type.String(), growthBytes: Type.Number() }), {
    description:
      'Those that grew most from the first profile to the last, largest first. What comes and goes counts only when nothing else grew.',
  }),
});
export type Kill = Static<typeof Kill>;

/** The body of `GET /v1/kills`. */
export const KillList = Type.Object({
  kills: Type.Array(Kill, { description: 'Newest first.' }),
  next: Type.Optional(Type.String({ description: 'The `cursor` of the next page, if there is one.' })),
  damaged: Type.Optional(DamagedBlocks),
  setAside: Type.Optional(SetAsideWorkloads),
});
