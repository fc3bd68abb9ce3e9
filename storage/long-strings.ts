import { LIMITS, MIB } from '../core/limits.ts';
import { shortened } from '../core/shorten.ts';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
/** Smaller JSON costs little to parse, whatever it holds. */
const LEAST_SEARCHED_BYTES = 2 * MIB;

/**
 * JSON with each long string shortened. A version 1 store may name sample types of many megabytes, each several times,
 * and decoding all of them at once would exhaust the heap.
 */
export function withShortStrings(json: Buffer): Buffer {
  if (json.length < LEAST_SEARCHED_BYTES) return json;
  const pieces: Buffer[] = [];
  let copied = 0;
  for (let at = 0; at < json.length; at++) {
    if (json[at] !== QUOTE) continue;
    const start = at++;
    while (at < json.length && json[at] !== QUOTE) at += json[at] === BACKSLASH ? 2 : 1;
    if (at - start <= LIMITS.symbolLength) continue;
    const short = shortened(JSON.parse(json.toString('utf8', start, at + 1)));
    pieces.push(json.subarray(copied, start), Buffer.from(JSON.stringify(short)));
    copied = at + 1;
  }
  return copied === 0 ? json : Buffer.concat([...pieces, json.subarray(copied)]);
}
