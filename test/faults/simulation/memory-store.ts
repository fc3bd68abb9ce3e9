import { hash } from 'node:crypto';

/** S3's rules in memory: an etag follows from the content, and times are whole seconds. */
export function memoryStore(now = Date.now) {
  const objects = new Map();
  const write = (key, bytes) => {
    const etag = hash('md5', bytes);
    objects.set(key, { bytes: Buffer.from(bytes), etag, modifiedMs: Math.floor(now() / 1000) * 1000 });
    return etag;
  };
  return {
    put: async (key, bytes) => void write(key, bytes),
    get: async (key, length = Infinity, start = 0) => objects.get(key)?.bytes.subarray(start, start + length),
    swap: async (key, bytes, etag) => (objects.get(key)?.etag === etag ? write(key, bytes) : undefined),
    async getDocument(key, knownEtag) {
      const { bytes, etag } = objects.get(key) ?? {};
      return bytes && (etag === knownEtag ? 'unchanged' : { bytes, etag });
    },
    list: async (folder) =>
      [...objects]
        .filter(([key]) => key.startsWith(folder))
        .map(([key, { bytes, etag, modifiedMs }]) => ({ key, etag, modifiedMs, sizeBytes: bytes.length }))
        .sort((a, b) => (a.key < b.key ? -1 : 1)),
    async delete(keys) {
      for (const key of keys) objects.delete(key);
    },
    async spoil(key, bytes) {
      if (bytes) write(key, bytes);
      else objects.delete(key);
    },
    close() {},
  };
}
