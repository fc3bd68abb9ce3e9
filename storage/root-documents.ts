import { unlessDamaged } from './damaged.ts';
import { decodeDocument } from './document-codec.ts';
import type { ObjectStore } from './objects/object-store.ts';

/** Reads a document whose key is its kind. A damaged one has only its etag, with which it can be replaced. */
export async function readRootDocument<Value>(
  store: ObjectStore,
  key: string,
): Promise<{ value?: Value; etag?: string }> {
  const stored = await store.getDocument(key);
  if (typeof stored !== 'object') return {};
  return { value: await unlessDamaged(() => decodeDocument<Value>(key, stored.bytes, key)), etag: stored.etag };
}
