import { promisify } from 'node:util';
import { type BrotliOptions, brotliCompressSync, brotliDecompress, brotliDecompressSync, constants } from 'node:zlib';
import { DamagedObject } from '../common/errors.ts';

/** `quick` suits what will soon be replaced. */
export type Effort = 'quick' | 'thorough';
const BROTLI_QUALITY: Record<Effort, number> = { quick: 1, thorough: 6 };

export function compress(raw: Uint8Array, effort: Effort): Buffer {
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY[effort],
    [constants.BROTLI_PARAM_SIZE_HINT]: raw.length,
  };
  return brotliCompressSync(raw, { params, chunkSize: raw.length + 1024 });
}

/** One chunk with room to spare is returned without a copy. */
const roomFor = (rawBytes: number): BrotliOptions => ({ maxOutputLength: rawBytes + 64, chunkSize: rawBytes + 64 });

export function decompress(body: Uint8Array, rawBytes: number): Buffer {
  try {
    return brotliDecompressSync(body, roomFor(rawBytes));
  } catch {
    throw new DamagedObject('a section does not unpack');
  }
}

/** On another thread. Undefined for damage, which `decompress` reports. */
export const decompressAside = (body: Uint8Array, rawBytes: number): Promise<Buffer | undefined> =>
  promisify(brotliDecompress)(body, roomFor(rawBytes)).catch(() => undefined);
