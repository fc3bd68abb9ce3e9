import { grown } from '../common/collections.ts';
import { DamagedObject } from '../common/errors.ts';

/** Enough for any sum of 64-bit values. */
const LONGEST_VARINT = 14;

/** Writes whole doubles as base-128 varints. A signed one has its sign in the lowest bit of its first byte. */
export class VarintWriter {
  private bytes: Uint8Array;
  private length = 0;

  constructor(expectedBytes = 256) {
    this.bytes = new Uint8Array(expectedBytes + LONGEST_VARINT);
  }

  uint(value: number): void {
    if (this.length + LONGEST_VARINT > this.bytes.length) this.bytes = grown(this.bytes, 0);
    const { bytes } = this;
    let at = this.length;
    let large = value;
    for (; large > 0x7fffffff; large = Math.floor(large / 128)) bytes[at++] = (large % 128) | 128;
    let rest = large | 0;
    for (; rest > 127; rest >>= 7) bytes[at++] = rest | 128;
    bytes[at++] = rest;
    this.length = at;
  }

  int(value: number): void {
    const sign = value < 0 ? 1 : 0;
    const size = Math.abs(value);
    if (size < 2 ** 52) this.uint(size * 2 + sign);
    else {
      // The same bytes, for sizes where adding the sign would round.
      this.uint(128 + (size % 64) * 2 + sign);
      this.length--;
      this.uint(Math.floor(size / 64));
    }
  }

  /** A length and the bytes. */
  blob(bytes: Uint8Array): void {
    this.uint(bytes.length);
    const needed = this.length + bytes.length + LONGEST_VARINT;
    if (needed > this.bytes.length) this.bytes = grown(this.bytes, needed);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  finish(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }
}

export class VarintReader {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  get isAtEnd(): boolean {
    return this.at >= this.bytes.length;
  }

  uint(): number {
    const first = this.bytes[this.at];
    if (!(first < 128)) return this.rest(0, 1);
    this.at++;
    return first;
  }

  int(): number {
    if (this.isAtEnd) throw new DamagedObject('a section ends early');
    const first = this.bytes[this.at++];
    const size = first < 128 ? first >> 1 : this.rest((first & 127) >> 1, 64);
    return first & 1 ? -size : size;
  }

  skip(count: number): void {
    const { bytes } = this;
    let { at } = this;
    let left = count;
    // Counted with no branch, since the lengths of numbers cannot be foreseen.
    while (left > 0 && at < bytes.length) left += (bytes[at++] >> 7) - 1;
    if (left > 0) throw new DamagedObject('a section ends early');
    this.at = at;
  }

  below(limit: number): number {
    const value = this.uint();
    if (value >= limit) throw new DamagedObject(`a reference is out of range (${value} of ${limit})`);
    return value;
  }

  /** A number of things that each take at least a byte, so that damage cannot ask for a huge array. */
  count(): number {
    return this.below(this.bytes.length - this.at);
  }

  blob(): Buffer {
    const length = this.count();
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  private rest(low: number, firstScale: number): number {
    const { bytes } = this;
    const end = Math.min(bytes.length, this.at + LONGEST_VARINT);
    let value = low;
    for (let at = this.at, scale = firstScale; at < end; scale *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * scale;
      if (byte < 128) {
        this.at = at;
        return value;
      }
    }
    throw new DamagedObject('a number has no end');
  }
}
