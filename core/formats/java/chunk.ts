// The framing of a JFR file, which the JDK's jdk.jfr.internal.consumer package defines. A file is a row of chunks, and
// a chunk is a header and a row of events. Event 0 describes the types, and event 1 holds pools of constants, such as
// stacks and methods, to which the other events refer by key. A value is decoded only when it is asked for.
import { obtain } from '../../collections.ts';
import { Refusal } from '../../errors.ts';
import { Cursor, damaged, tooLarge } from './cursor.ts';
import { type Field, type JfrType, readTypes } from './metadata.ts';

const HEADER_BYTES = 68;
const MAGIC = 0x464c5200;
const POOLS_EVENT = 1;
const MOST_CONSTANTS = 1_000_000;
const DEEPEST_VALUE = 8;
/** Constants are shared, so a small file could ask for the same bytes to be read over and over. */
const MOST_PASSES = 16;

export const isJfr = (bytes: Uint8Array): boolean =>
  bytes.length >= 4 && new DataView(bytes.buffer, bytes.byteOffset).getUint32(0) === MAGIC;

/** An event or a constant. A field that this JVM does not write reads as zero, empty or undefined. */
export class Struct {
  /** A number, a key, or where a longer value begins. */
  readonly slots: number[] = [];

  constructor(
    private readonly chunk: Chunk,
    readonly type: JfrType,
  ) {}

  /** Of a pooled field, its key. */
  number(name: string): number {
    const index = this.type.indexes.get(name);
    return index === undefined ? 0 : this.slots[index];
  }

  struct(name: string): Struct | undefined {
    const found = this.locate(name);
    return found && !found.field.isList ? this.chunk.structAt(found.field.type, found.at) : undefined;
  }

  /** Also of a symbol or the like, whose only field is its text. */
  text(name: string): string {
    const found = this.locate(name);
    return found ? this.chunk.textAt(found.field.type, found.at) : '';
  }

  /** `visit` must not keep the item. */
  each(name: string, visit: (item: Struct) => void): void {
    const found = this.locate(name);
    if (found?.field.isList) this.chunk.eachAt(found.field.type, found.at, visit);
  }

  private locate(name: string): { field: Field; at: number } | undefined {
    const index = this.type.indexes.get(name);
    if (index === undefined) return undefined;
    const field = this.type.fields[index];
    const at = field.isPooled ? this.chunk.constantAt(field.type, this.slots[index]) : this.slots[index];
    return at === undefined ? undefined : { field, at };
  }
}

export class Chunk {
  readonly startMs: number;
  readonly endMs: number;
  private readonly startTicks: number;
  private readonly ticksPerMs: number;
  private readonly cursor: Cursor;
  private readonly types: Map<number, JfrType>;
  private readonly pools = new Map<JfrType, Map<number, number>>();
  private constants = 0;
  private readBytes = 0;

  constructor(bytes: Buffer) {
    const long = (at: number): number => Number(bytes.readBigInt64BE(at));
    this.startMs = long(32) / 1e6;
    this.endMs = this.startMs + long(40) / 1e6;
    this.startTicks = long(48);
    this.ticksPerMs = long(56) / 1000;
    if (this.startMs < 0 || this.endMs < this.startMs || this.ticksPerMs <= 0) throw damaged('its clock is wrong');
    this.cursor = new Cursor(bytes);
    this.cursor.at = long(24);
    if (this.cursor.at < HEADER_BYTES) throw damaged('it was copied while the JVM was still writing it');
    // The event's size, type, start, duration and id.
    for (let left = 5; left > 0; left--) this.cursor.varint();
    this.types = readTypes(this.cursor);
    this.walk((type) => type === POOLS_EVENT && this.indexPools());
  }

  timeMsOf(ticks: number): number {
    return this.startMs + (ticks - this.startTicks) / this.ticksPerMs;
  }

  /** Gives each event to the handler that has its type's name. A handler must not keep the event. */
  visit(handlers: ReadonlyMap<string, (event: Struct) => void>): void {
    const wanted = new Map<number, { event: Struct; handle(event: Struct): void }>();
    for (const type of this.types.values()) {
      const handle = handlers.get(type.name);
      if (handle) wanted.set(type.id, { event: new Struct(this, type), handle });
    }
    this.walk((type) => {
      const entry = wanted.get(type);
      entry?.handle(this.fill(entry.event));
    });
  }

  constantAt(type: JfrType, key: number): number | undefined {
    return this.pools.get(type)?.get(key);
  }

  structAt(type: JfrType, at: number): Struct {
    this.cursor.at = at;
    return this.fill(new Struct(this, type));
  }

  eachAt(type: JfrType, at: number, visit: (item: Struct) => void): void {
    const { cursor } = this;
    const item = new Struct(this, type);
    cursor.at = at;
    for (let left = cursor.count(); left > 0; left--) {
      this.fill(item);
      const next = cursor.at;
      visit(item);
      cursor.at = next;
    }
  }

  textAt(type: JfrType, at: number, isFromPool = false): string {
    const stringType = type.layout === 'string' ? type : type.fields[0]?.type;
    if (stringType?.layout !== 'string') return '';
    this.cursor.at = at;
    const text = this.cursor.string();
    this.spend(this.cursor.at - at);
    if (typeof text === 'string') return text;
    const pooledAt = isFromPool ? undefined : this.constantAt(stringType, text);
    return pooledAt === undefined ? '' : this.textAt(stringType, pooledAt, true);
  }

  /** Leaves the cursor at each event's first field. */
  private walk(visit: (type: number) => void): void {
    const { cursor } = this;
    for (let at = HEADER_BYTES; at < cursor.bytes.length; ) {
      cursor.at = at;
      const sizeBytes = cursor.varint();
      if (sizeBytes < 2 || at + sizeBytes > cursor.bytes.length) throw damaged('an event has a wrong size');
      visit(cursor.varint());
      at += sizeBytes;
    }
  }

  private indexPools(): void {
    const { cursor } = this;
    const start = cursor.at;
    // The event's start, duration and distance to the pools before it, and then its flags.
    for (let left = 3; left > 0; left--) cursor.varint();
    cursor.byte();
    for (let pools = cursor.count(); pools > 0; pools--) {
      const type = this.types.get(cursor.varint());
      if (!type) throw damaged('a pool has a type that is not described');
      const pool = obtain(this.pools, type, () => new Map<number, number>());
      for (let left = cursor.count(); left > 0; left--) {
        if (++this.constants > MOST_CONSTANTS) throw tooLarge('constants in one chunk', MOST_CONSTANTS);
        pool.set(cursor.varint(), cursor.at);
        this.readValue(type, 0);
      }
    }
    this.spend(cursor.at - start);
  }

  private fill(struct: Struct): Struct {
    const { fields } = struct.type;
    const start = this.cursor.at;
    for (let i = 0; i < fields.length; i++) struct.slots[i] = this.readField(fields[i], 0);
    this.spend(this.cursor.at - start + 1);
    return struct;
  }

  private spend(bytes: number): void {
    this.readBytes += bytes;
    if (this.readBytes > MOST_PASSES * this.cursor.bytes.length) throw damaged('its values overlap');
  }

  private readField({ type, isPooled, isList }: Field, depth: number): number {
    const { cursor } = this;
    if (!isList) return isPooled ? cursor.varint() : this.readValue(type, depth);
    const start = cursor.at;
    for (let left = cursor.count(); left > 0; left--) {
      if (isPooled) cursor.varint();
      else this.readValue(type, depth);
    }
    return start;
  }

  private readValue({ layout, fields }: JfrType, depth: number): number {
    const { cursor } = this;
    const start = cursor.at;
    if (layout === 'varint') return cursor.varint();
    if (layout === 'byte') return cursor.byte();
    if (layout === 'float') return cursor.bytes.readFloatBE(cursor.skip(4));
    if (layout === 'double') return cursor.bytes.readDoubleBE(cursor.skip(8));
    if (layout === 'string') cursor.skipString();
    else if (fields.length === 0 || depth === DEEPEST_VALUE) throw damaged('a type is empty or holds itself');
    else for (let i = 0; i < fields.length; i++) this.readField(fields[i], depth + 1);
    return start;
  }
}

/** One at a time, so that memory follows the largest chunk and not the file. */
export function* chunksOf(file: Uint8Array): Generator<Chunk> {
  for (let rest = Buffer.from(file.buffer, file.byteOffset, file.length); rest.length > 0; ) {
    if (rest.length < HEADER_BYTES || !isJfr(rest)) throw damaged('a chunk has no header');
    const version = rest.readUInt16BE(4);
    if (version !== 2) {
      const cause = `The JFR recording has format version ${version}, and Tidemark reads version 2.`;
      throw new Refusal('invalid', `${cause} Record with OpenJDK 8u262, or 11 or later.`);
    }
    const sizeBytes = Number(rest.readBigInt64BE(8));
    if (sizeBytes < HEADER_BYTES || sizeBytes > rest.length) throw damaged('a chunk is not whole');
    yield new Chunk(rest.subarray(0, sizeBytes));
    rest = rest.subarray(sizeBytes);
  }
}
