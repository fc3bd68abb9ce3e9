// Says a kill, or a loop of them, in plain text.

import type { Kill } from '../../model/kill.ts';
import { amount, joined, listOf, moment, shortName, size } from '../../model/phrases.ts';
import { workloadName } from './finding.ts';

const FUNCTIONS_NAMED = 3;

/** A loop of kills, as a message tells it. */
export interface KillNews {
  /** The latest. */
  kill: Kill;
  count: number;
  /** The time of the first. */
  since: string;
}

/** Only the sender can know that a restart was an OOM kill. */
const FATES: Record<Kill['sign'], string> = {
  reported: 'was OOM-killed',
  'at-limit': 'restarted at its memory limit',
  loop: 'restarted at one size',
};

export function killTitle({ kill: { workload, labels, instance, sign }, count }: KillNews): string {
  const name = workloadName({ workload, cluster: labels.cluster, namespace: labels.namespace });
  return `${name} ${FATES[sign]} ${count === 1 ? `on ${instance}` : `${amount(count)} times`}`;
}

export function killDetails({ kill, count, since }: KillNews): string[] {
  const { instance, sign, time, usedBytes, limitBytes, functions } = kill;
  const grown = functions
    .slice(0, FUNCTIONS_NAMED)
    .map((one) => `${shortName(one.function)} (+${size(one.growthBytes)})`);
  return [
    joined([
      `${instance} ${FATES[sign]} after its profile of ${moment(time)},`,
      `when it used about ${size(usedBytes)}${limitBytes ? ` of ${size(limitBytes)}` : ''}.`,
      count > 1 && `That makes ${amount(count)} restarts since ${moment(since)}.`,
    ]),
    grown.length > 0 ? `Grew most before it: ${listOf(grown)}.` : 'Its profiles do not show what took the memory.',
  ];
}
