// The stored form of a block; docs/formats.md gives every byte.

import { crc32 } from 'node:zlib';
import { obtain } from '../common/collections.ts';
import { DamagedObject, NewerFormat } from '../common/errors.ts';
import { MIB } from '../common/limits.ts';
import { shortened } from '../common/shorten.ts';
import type { Symbols } from '../profile/symbols.ts';
import {
  type Block,
  type Column,
  type Points,
  type StoredColumn,
  type Stream,
  type SymbolScope,
  typesOf,
} from './block.ts';
import { decodeColumn, encodeColumn, storedColumn } from './column-codec.ts';
import { compress, decompress, decompressAside, type Effort } from './compression.ts';
import { decodePoints, encodePoints, type PointSection } from './point-codec.ts';
import { decodeSymbolPart, NO_SYMBOLS, SymbolEncoder } from './symbol-codec.ts';
import { VarintReader, VarintWriter } from './varints.ts';

const MAGIC = 'TMBK';
const VERSION = 1;
const PREAMBLE_BYTES = 13;
const LARGEST_SECTION_BYTES = 256 * MIB;
/** A smaller section is unpacked sooner than another thread could be asked to. */
const LARGE_SECTION_BYTES = MIB / 4;

/** Detection reads this counter beside the gauges, to tell how many of a stack's objects were freed. */
export const ALLOCATION_COUNT = 'alloc_objects';

/** How much of a block a reader needs. Each is a prefix of the object, so that one ranged read serves it. */
export type Depth = 'points' | 'live' | 'all';

export interface EncodedBlock {
  bytes: Buffer;
  prefixBytes: Record<Depth, number>;
  /** All sections before compression, which is a measure of the memory needed to merge the block. */
  rawBytes: number;
}

export function encodeBlock(block: Block, effort: Effort): EncodedBlock {
  const types = typesOf(block);
  const gauges = types.filter(({ kind }) => kind === 'gauge').map(({ name }) => name);
  const counters = types.filter(({ kind }) => kind !== 'gauge').map(({ name }) => name);
  const stacksOf = (names: string[]): Int32Array[] => names.map((name) => block.column(name).stacks);
  const encoder = new SymbolEncoder(block.symbols('all'));
  const liveSymbols = encoder.encodePart(stacksOf(gauges));
  const otherSymbols = encoder.encodePart(stacksOf(counters));
  const column = (name: string): [string, Uint8Array] => [
    `column:${name}`,
    encodeColumn(block.column(name), encoder.nodeNumbers, encoder.nodeCount),
  ];
  const live: [string, Uint8Array][] = [
    ['points', encodePoints(block, encoder.nodeCount)],
    ['symbols:live', liveSymbols],
    ...[...gauges, ...counters.filter((name) => name === ALLOCATION_COUNT)].map(column),
  ];
  const rest: [string, Uint8Array][] = [
    ['symbols:all', otherSymbols],
    ...counters.filter((name) => name !== ALLOCATION_COUNT).map(column),
  ];
  return pack([...live, ...rest], live.length, effort);
}

function pack(sections: [string, Uint8Array][], liveCount: number, effort: Effort): EncodedBlock {
  const table = new VarintWriter();
  table.uint(sections.length);
  const bodies = sections.map(([name, raw]) => {
    const body = compress(raw, effort);
    table.blob(Buffer.from(name));
    table.uint(body.length);
    table.uint(raw.length);
    table.uint(crc32(body));
    return body;
  });
  const tableBytes = table.finish();
  const preamble = Buffer.alloc(PREAMBLE_BYTES);
  preamble.write(MAGIC);
  preamble.writeUInt8(VERSION, 4);
  preamble.writeUInt32LE(tableBytes.length, 5);
  preamble.writeUInt32LE(crc32(tableBytes), 9);
  const through = (count: number): number =>
    bodies.slice(0, count).reduce((sum, body) => sum + body.length, PREAMBLE_BYTES + tableBytes.length);
  return {
    bytes: Buffer.concat([preamble, tableBytes, ...bodies]),
    prefixBytes: { points: through(1), live: through(liveCount), all: through(bodies.length) },
    rawBytes: sections.reduce((sum, [, raw]) => sum + raw.length, 0),
  };
}

interface Section {
  body: Buffer;
  rawBytes: number;
  /** Prepared for the next reader, which takes it. */
  unpacked?: Buffer;
}

/** A stored block, or a prefix of one. Opening it checks the checksum of every section that is present. */
export class StoredBlock implements Block {
  readonly streams: Stream[];
  readonly points: Points;
  private readonly sections: Map<string, Section>;
  private readonly pointSection: PointSection;
  private readonly columns = new Map<string, Column>();
  private readonly passed = new Set<string>();
  private readonly symbolParts = new Map<SymbolScope, Symbols>();

  /** `isWhole` makes a missing section damage. */
  constructor(bytes: Buffer, isWhole = true) {
    this.sections = readSections(bytes, isWhole);
    this.pointSection = decodePoints(this.unpack('points'));
    this.streams = this.pointSection.streams;
    this.points = this.pointSection.points;
  }

  totals(type: string): Float64Array {
    return this.pointSection.totals(type);
  }

  column(type: string): Column {
    const { points, nodeCount } = this.pointSection;
    return obtain(this.columns, type, () =>
      decodeColumn(this.unpack(`column:${type}`), points.timesMs.length, nodeCount),
    );
  }

  storedColumn(type: string): StoredColumn | undefined {
    if (this.columns.has(type) || this.passed.has(type)) return undefined;
    this.passed.add(type);
    const { points, nodeCount } = this.pointSection;
    return storedColumn(this.unpack(`column:${type}`), points.timesMs.length, nodeCount);
  }

  /** Has a large column unpacked on another thread, for a reader that is about to ask for it. */
  async prepareColumn(type: string): Promise<void> {
    const section = this.sections.get(`column:${type}`);
    if (!section || section.rawBytes < LARGE_SECTION_BYTES || this.columns.has(type)) return;
    section.unpacked ??= await decompressAside(section.body, section.rawBytes);
  }

  symbols(scope: SymbolScope): Symbols {
    return obtain(this.symbolParts, scope, () => {
      const before = scope === 'live' ? NO_SYMBOLS : this.symbols('live');
      const symbols = decodeSymbolPart(this.unpack(`symbols:${scope}`), before);
      // Columns are checked against the count alone.
      if (scope === 'all' && symbols.nodeCount !== this.pointSection.nodeCount) {
        throw new DamagedObject('its symbols do not match its points');
      }
      return symbols;
    });
  }

  /** The memory held once the sections up to `depth` are decoded, roughly. */
  sizeBytes(depth: Depth): number {
    const DECODED_PER_RAW_BYTE = 4;
    let size = 0;
    let decodes = true;
    for (const [name, { body, rawBytes }] of this.sections) {
      if (name === (depth === 'points' ? 'symbols:live' : 'symbols:all')) decodes = depth === 'all';
      size += body.length + (decodes ? rawBytes * DECODED_PER_RAW_BYTE : 0);
    }
    return size;
  }

  private unpack(name: string): Buffer {
    const section = this.sections.get(name);
    if (!section) throw new DamagedObject(`it has no section "${name}"`);
    const raw = section.unpacked ?? decompress(section.body, section.rawBytes);
    section.unpacked = undefined;
    return raw;
  }
}

function readSections(bytes: Buffer, isWhole: boolean): Map<string, Section> {
  if (bytes.length < PREAMBLE_BYTES || bytes.toString('latin1', 0, 4) !== MAGIC) {
    throw new DamagedObject('it does not begin as a block does');
  }
  if (bytes[4] > VERSION) throw new NewerFormat('block', bytes[4]);
  let at = PREAMBLE_BYTES + bytes.readUInt32LE(5);
  const tableBytes = bytes.subarray(PREAMBLE_BYTES, at);
  if (bytes[4] !== VERSION || crc32(tableBytes) !== bytes.readUInt32LE(9)) {
    throw new DamagedObject('its section table fails its checksum');
  }
  const table = new VarintReader(tableBytes);
  const sections = new Map<string, Section>();
  for (let left = table.count(); left > 0; left--) {
    const stored = table.blob().toString();
    const name = stored.startsWith('column:') ? `column:${shortened(stored.slice('column:'.length))}` : stored;
    const [length, rawBytes, checksum] = [table.uint(), table.below(LARGEST_SECTION_BYTES), table.uint()];
    const body = bytes.subarray(at, at + length);
    at += length;
    if (at > bytes.length && !isWhole) break;
    if (crc32(body) !== checksum) throw new DamagedObject(`its section "${name}" fails its checksum`);
    sections.set(name, { body, rawBytes });
  }
  return sections;
}
