// What grew before each kill. Which restarts are kills is for the detector to say.
import type { Fleet } from '../detect/fleet.ts';
import type { Kill as Death } from '../detect/kills.ts';
import { bytesOf, footprintOf, limitBytesOf } from '../detect/memory.ts';
import { POLICY } from '../detect/policy.ts';
import { type Curve, lastOf } from '../detect/series.ts';
import { namingCall, type Stack } from '../detect/stacks.ts';
import type { ProcessHistory } from '../history/history.ts';
import type { Kill } from '../model/kill.ts';
import { rfc3339 } from '../time.ts';
import type { Study } from './study.ts';

const FUNCTIONS_LISTED = 5;

export interface FleetKill extends Death {
  fleet: Fleet;
}

/** Newest first. It reads no stacks. */
export const killsIn = ({ fleets }: Pick<Study, 'fleets'>): FleetKill[] =>
  [...fleets.values()]
    .flatMap((fleet) => [...fleet.kills.values()].map((kill) => ({ ...kill, fleet })))
    .sort((a, b) => b.process.toMs - a.process.toMs);

export function describeKill(workload: string, { fleet, process, sign, usedBytes }: FleetKill): Kill {
  const { instance, labels, restarts: before } = process.source;
  const after = process.successor?.source.restarts;
  const grown = largest(fleet, process, ({ values }) => lastOf(values) - values[0]);
  return {
    workload,
    instance,
    labels,
    time: rfc3339(process.toMs),
    sign,
    restarts: before === undefined || after === undefined ? 1 : Math.max(1, after - before),
    usedBytes: Math.round(usedBytes),
    limitBytes: limitBytesOf(process, fleet.memoryLimitBytes),
    // All that a process holds has grown since it began, though no two profiles show it.
    functions: grown.length > 0 ? grown : largest(fleet, process, ({ values }) => lastOf(values)),
  };
}

function largest(fleet: Fleet, process: ProcessHistory, gainOf: (curve: Curve) => number): Kill['functions'] {
  const runtime = fleet.runtimeOf(process);
  const gains = new Map<string, number>();
  for (const type of ['inuse_space', 'goroutine', 'resident_space'] as const) {
    const table = fleet.tableOf(process, type);
    if (!table) continue;
    for (const [row, stack] of table.stacks.entries()) {
      let bytes = bytesOf(type, gainOf({ timesMs: table.timesMs, values: table.values[row] }), runtime, 1);
      if (type === 'resident_space') {
        bytes -= Math.max(0, footprintOf(process, runtime, gainOf));
        if (bytes < POLICY.leastResidentBytes) continue;
      }
      const name = functionOf(stack, type === 'goroutine');
      gains.set(name, (gains.get(name) ?? 0) + bytes);
    }
  }
  return [...gains]
    .map(([name, bytes]) => ({ function: name, growthBytes: Math.round(bytes) }))
    .filter(({ growthBytes }) => growthBytes > 0)
    .sort((a, b) => b.growthBytes - a.growthBytes)
    .slice(0, FUNCTIONS_LISTED);
}

/** Goroutines all wait in the same few functions, so with no code of the program's own their root says more. */
const functionOf = (stack: Stack, isTask: boolean): string =>
  (isTask && stack.own < 0 ? stack.calls[stack.calls.length - 1] : namingCall(stack)).frame.function;
