// Go's debug=1 text: https://github.com/golang/go/blob/master/src/runtime/pprof/pprof.go
//   25 @ 0x486dae 0x5a37fe 0x48dca1
//   #	0x5a37fd	main.send+0x1d	app/main.go:63
// is 25 at main.send. Lost, beside the pprof of the same moment: the runtime's frames at the leaf, which Go hides here,
// and which calls were inlined.
import { Refusal } from '../../errors.ts';
import { LIMITS } from '../../limits.ts';
import type { Profile } from '../../profile.ts';
import { valueTypeNamed } from '../../sample-types.ts';
import { quoted, wholeNumberOf } from '../lines.ts';
import { checkDepth, type ProfileBuilder } from '../profile-builder.ts';
import { cutDump, type Dump, isHeader } from './dump.ts';

const COUNT_HEADER = /^(\w+) profile: total (\d+)$/;
const COUNT_RECORD = /^(\d+) @/;
const HEAP_HEADER = /^heap profile: +(\d+): +(\d+) +\[ *(\d+): +(\d+) *\] @ heap\/(\d+)$/;
const HEAP_RECORD = /^(\d+): +(\d+) +\[ *(\d+): +(\d+) *\] @/;
const FRAME = /^#\s+(0x[\da-f]{1,16})(?:\s+|$)/;
const LAST_COLLECTION = /^# LastGC = (\d{13})\d{6}$/;
const PEAK_RESIDENT = /^# MaxRSS = (\d{1,15})$/;
const HEAP_TYPES = ['alloc_objects', 'alloc_space', 'inuse_objects', 'inuse_space'].map(valueTypeNamed);

export function readCounts(dump: Dump, profile: ProfileBuilder): Profile {
  const [, name, total] = COUNT_HEADER.exec(dump.header) ?? [];
  if (!name) throw unreadableHeader(dump);
  readRecords(dump, profile, COUNT_RECORD, [total], (counts) => counts);
  return profile.finish([valueTypeNamed(name)], { impliedTimeMs: dump.loggedMs });
}

export function readHeap(dump: Dump, profile: ProfileBuilder): Profile {
  const header = HEAP_HEADER.exec(dump.header);
  if (!header) throw unreadableHeader(dump);
  // The header gives twice the rate, and the records are raw samples with the live pair first.
  const period = wholeNumberOf(header[5]) / 2;
  const scaled = (count: number, bytes: number): number[] => {
    const scale = period > 1 && bytes > 0 ? 1 / (1 - Math.exp(-bytes / count / period)) : 1;
    return count === 0 ? [0, 0] : [count, bytes].map((value) => wholeNumberOf(Math.trunc(value * scale)));
  };
  const totals = heapTotalsOf(header);
  const { lastCollectionMs, peakResidentBytes } = readRecords(dump, profile, HEAP_RECORD, totals, (raw) => [
    ...scaled(raw[2], raw[3]),
    ...scaled(raw[0], raw[1]),
  ]);
  const impliedTimeMs = dump.loggedMs ?? lastCollectionMs;
  return profile.finish(HEAP_TYPES, { period: Math.floor(period), impliedTimeMs, peakResidentBytes });
}

/** While nothing has been freed, Go adds one to the allocated bytes, so that they differ from those in use. */
function heapTotalsOf([, liveObjects, liveBytes, objects, bytes]: string[]): string[] {
  const isNothingFreed = objects === liveObjects && Number(bytes) === Number(liveBytes) + 1;
  return [liveObjects, liveBytes, objects, isNothingFreed ? liveBytes : bytes];
}

function unreadableHeader({ header }: Dump): Refusal {
  if (/@ ?(heap_v2|heapprofile|growth)/.test(header)) {
    const cause = 'The file is a gperftools heap profile, which has addresses and no names.';
    return new Refusal('unknown-format', `${cause} Convert it with pprof -proto BINARY FILE.`);
  }
  if (!header.includes('#')) return cutDump(`its first line reads ${quoted(header)}`);
  return new Refusal('damaged', 'The dump has lost its line breaks. Send it with curl --data-binary rather than -d.');
}

interface OpenRecord {
  line: string;
  values: number[];
  frames: number[];
  /** Of the frames that have names. */
  addresses: string[];
}

function readRecords(
  dump: Dump,
  profile: ProfileBuilder,
  recordPattern: RegExp,
  statedTotals: string[],
  valuesOf: (raw: number[]) => number[],
): { lastCollectionMs?: number; peakResidentBytes?: number } {
  const totals = statedTotals.map(() => 0);
  let record: OpenRecord | undefined;
  let lastCollectionMs: number | undefined;
  let peakResidentBytes: number | undefined;
  let isClosed = true;
  const finishRecord = (): void => record && profile.add(profile.stack(record.frames), ...record.values);

  let line = dump.next();
  while (line !== undefined && line !== dump.header) line = dump.next();
  for (line = dump.next(); line !== undefined; line = dump.next()) {
    const frame = FRAME.exec(line);
    const numbers = frame ? undefined : recordPattern.exec(line)?.slice(1).map(wholeNumberOf);
    if (frame) {
      if (!record) throw cutDump(`the frame at line ${dump.lineNumber} belongs to no stack`);
      checkDepth(record.frames.push(frameOf(line.slice(frame[0].length), frame[1], dump, profile)));
      if (frame[0] !== line) record.addresses.push(frame[1]);
      isClosed = false;
    } else if (numbers) {
      finishRecord();
      for (const [index, number] of numbers.entries()) totals[index] += number;
      record = { line, values: valuesOf(numbers), frames: [], addresses: [] };
      isClosed = false;
    } else if (isHeader(line)) throw dump.secondDump();
    else {
      isClosed ||= line === '' || line === '# runtime.MemStats';
      lastCollectionMs ??= Number(LAST_COLLECTION.exec(line)?.[1]) || undefined;
      peakResidentBytes ??= Number(PEAK_RESIDENT.exec(line)?.[1]) || undefined;
    }
  }
  const wrong = totals.findIndex((total, index) => total !== Number(statedTotals[index]));
  if (wrong >= 0)
    throw cutDump(`its stacks add up to ${totals[wrong]}, and its first line says ${statedTotals[wrong]}`);
  if (record && !isClosed && !reachesRoot(record)) throw cutDump('it ends within a stack');
  finishRecord();
  return { lastCollectionMs, peakResidentBytes };
}

/** A record lists each frame's address plus one. Go hides the runtime's frames at the leaf, and runtime.goexit. */
function reachesRoot({ line, addresses }: OpenRecord): boolean {
  if (addresses.length === 0) return false;
  const listed = line
    .slice(line.indexOf('@') + 1)
    .trim()
    .split(/\s+/, 2 * LIMITS.stackDepth);
  const [innermost, outermost] = [addresses[0], addresses[addresses.length - 1]].map(
    (address) => `0x${(BigInt(address) + 1n).toString(16)}`,
  );
  const shown = listed.slice(Math.max(0, listed.indexOf(innermost)), listed.at(-1) === outermost ? undefined : -1);
  return shown.at(-1) === outermost && addresses.length >= shown.length;
}

/** From `main.send+0x1d	app/main.go:63`, or from nothing where Go knew no name. */
function frameOf(text: string, address: string, dump: Dump, profile: ProfileBuilder): number {
  if (text === '') return profile.frame(address);
  const offset = /\+0x[\da-f]+\s+/.exec(text);
  const colon = text.lastIndexOf(':');
  const line = /^\d+/.exec(text.slice(colon + 1))?.[0];
  if (!offset || colon < offset.index || !line) throw cutDump(`line ${dump.lineNumber} is only part of a frame`);
  return profile.frame(text.slice(0, offset.index), text.slice(offset.index + offset[0].length, colon), Number(line));
}
