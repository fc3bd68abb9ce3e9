import { obtain } from '../../core/collections.ts';
import { stackOfFrames } from '../../core/detect/stacks.ts';
import type { Timing } from '../../core/formats/files/placement.ts';
import { open, readProfile } from '../../core/formats/formats.ts';
import type { Waiting } from '../../core/profile.ts';
import { describeFrame } from '../../core/runtimes/runtimes.ts';
import { sampleTypeOf } from '../../core/sample-types.ts';
import { type Frame, framesOf, SymbolBuilder } from '../../core/symbols.ts';
import type { Part } from '../../core/upload.ts';
import { visibleFrames } from '../client/report.ts';

/** A profile that was kept to be shown. */
export interface Kept extends Timing {
  path: string;
  part: Part;
  /** The sample type to show. */
  type: string;
}

export interface Group {
  site: Frame;
  value: number;
  /** The largest in the group, without the runtime's frames. */
  stack: Frame[];
  stackValue: number;
  waiting?: Waiting;
}

/** Groups have the same keys in any form of profile and in any build. */
export interface Snapshot {
  groups: Map<string, Group>;
  total: number;
  period: number;
}

/** Memory is grouped by call site, and goroutines by their whole stack. */
export function snapshotOf({ part, type }: Kept): Snapshot {
  const symbols = new SymbolBuilder();
  const { types, values, stacks, waits, period } = readProfile(open(part.bytes), part, symbols);
  const column = values[types.findIndex((sent) => sampleTypeOf(sent, false).name === type)];
  const byStack = new Map<number, number>();
  for (const [row, stack] of stacks.entries())
    if (column[row]) byStack.set(stack, (byStack.get(stack) ?? 0) + column[row]);

  const snapshot: Snapshot = { groups: new Map(), total: 0, period: type === 'inuse_space' ? period : 0 };
  for (const [node, value] of byStack) {
    const stack = visibleFrames(framesOf(symbols, node));
    const site = siteOf(stack);
    const key = (type.startsWith('inuse') ? [site] : stack).map((frame) => describeFrame(frame).name).join('\n');
    const group = obtain(snapshot.groups, key, (): Group => ({ site, value: 0, stack, stackValue: 0 }));
    const waiting = waits?.get(node);
    if (waiting) group.waiting = joined(group.waiting ?? waiting, waiting);
    if (value > group.stackValue) Object.assign(group, { site, stack, stackValue: value });
    group.value += value;
    snapshot.total += value;
  }
  return snapshot;
}

/** The program's innermost frame; failing that a dependency's; failing that, where the goroutine began. */
function siteOf(stack: Frame[]): Frame {
  if (stack.length === 0) return { function: '(no stack)' };
  const { calls, own } = stackOfFrames(stack);
  const outermost = calls.findLast(({ enclosedIn }) => !enclosedIn) ?? calls[calls.length - 1];
  return (calls[own] ?? calls.find(({ origin }) => origin === 'dependency') ?? outermost).frame;
}

const joined = (a: Waiting, b: Waiting): Waiting => ({
  ...a,
  leastMinutes: Math.min(a.leastMinutes, b.leastMinutes),
  mostMinutes: Math.max(a.mostMinutes, b.mostMinutes),
});
