import { compareText } from '../collections.ts';
import { bytesOf } from '../detect/memory.ts';
import type { Diagnosis } from '../model/regression.ts';
import { runtimeOf } from '../runtimes/runtimes.ts';

/** Sorts after every time. */
const NEVER = '~';

/** What the growth takes from a memory limit in an hour. */
export function speedOf({ growthPerHour, callSite }: Diagnosis): number {
  const { bytes = 0, goroutines = 0, externalBytes = 0 } = growthPerHour;
  const runtime = runtimeOf(callSite);
  return bytesOf('inuse_space', bytes, runtime) + bytesOf('goroutine', goroutines, runtime) + externalBytes;
}

const ORDER = ['confirmed', 'suspected', 'watching', 'fixed'];
const rankOf = ({ verdict, confidence = 'confirmed' }: Diagnosis): number =>
  ORDER.indexOf(verdict === 'leak' ? confidence : verdict);

const dueOf = ({ timeLeft, staleSince }: Diagnosis): string => (timeLeft && !staleSince ? timeLeft.earliest : NEVER);

export const worstFirst = (a: Diagnosis, b: Diagnosis): number =>
  rankOf(a) - rankOf(b) || compareText(dueOf(a), dueOf(b)) || speedOf(b) - speedOf(a) || compareText(a.id, b.id);
