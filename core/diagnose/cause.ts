import type { GrowingStack } from '../detect/growth.ts';
import { namingCall, type Stack } from '../detect/stacks.ts';
import { isHeap, isTasks } from '../detect/table.ts';
import type { Pattern } from '../runtimes/pattern.ts';
import { sumOf } from '../statistics.ts';

/** One leaked thing may hold half a dozen goroutines, of which one gives it away. */
const GOROUTINE_SHARE = 0.1;
const HEAP_SHARE = 0.3;

/** Callers above the program's own frame are left out: that a handler runs under a server says nothing of its leak. */
const textOf = ({ calls, own }: Stack, isWhole: boolean): string =>
  (isWhole || own < 0 ? calls : calls.slice(0, own + 1))
    .map(({ frame }) => `${frame.function} ${frame.file ?? ''}`)
    .join('\n');

export function patternOf(stacks: readonly GrowingStack[], holder?: Stack, objectBytes = 0): Pattern | undefined {
  const withText = ({ stack, sampleType, growthPerHour }: GrowingStack) => ({
    text: textOf(stack, isTasks(sampleType)),
    growthPerHour,
  });
  const heap = stacks.filter(({ sampleType }) => isHeap(sampleType)).map(withText);
  const goroutines = stacks.filter(({ sampleType }) => isTasks(sampleType)).map(withText);
  const shareOf = (some: typeof heap, shape?: RegExp): number =>
    sumOf(some, ({ text, growthPerHour }) => (shape?.test(text) ? growthPerHour : 0)) /
    sumOf(some, ({ growthPerHour }) => growthPerHour);
  const runtimes = new Set(stacks.map(({ stack }) => namingCall(stack).runtime));
  return [...runtimes]
    .flatMap(({ patterns }) => patterns)
    .find(
      (entry) =>
        objectBytes >= (entry.leastObjectBytes ?? 0) &&
        (shareOf(goroutines, entry.goroutines) >= GOROUTINE_SHARE ||
          shareOf(heap, entry.heap) >= HEAP_SHARE ||
          (holder && entry.holder?.test(textOf(holder, false)))),
    );
}
