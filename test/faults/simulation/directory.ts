import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DirectoryStore } from '../../../storage/objects/directory-store.ts';

/** A run syncs thousands of times, which only a file system in memory makes quick. */
const PARENT = existsSync('/dev/shm') ? '/dev/shm' : tmpdir();

/** The real directory store in a new folder, with its files dated by the simulation's clock. */
export function directoryStore(now) {
  const root = mkdtempSync(join(PARENT, 'tidemark-simulation-'));
  const real = new DirectoryStore(root);
  const writtenMs = new Map();
  const folderOf = (key) => join(root, `${key}.doc`);
  const filesOf = (key, kind) =>
    readdirSync(folderOf(key)).flatMap((name) => (name.startsWith(kind) ? join(folderOf(key), name) : []));
  return {
    put: (key, bytes) => writtenMs.set(key, now()) && real.put(key, bytes),
    get: (...args) => real.get(...args),
    swap: (...args) => real.swap(...args),
    getDocument: (...args) => real.getDocument(...args),
    list: async (folder) =>
      (await real.list(folder)).map((listed) => ({ ...listed, modifiedMs: writtenMs.get(listed.key) ?? 0 })),
    delete: (keys) => real.delete(keys),
    /** As a disk does it: in place, so that the etag stays. With no bytes, a document loses one of its two files. */
    async spoil(key, bytes, random) {
      if (!existsSync(folderOf(key))) return bytes ? writeFileSync(join(root, key), bytes) : real.delete([key]);
      if (bytes) for (const file of filesOf(key, 'data-')) writeFileSync(file, bytes);
      else if (random() < 0.5) await real.delete([key]);
      else for (const file of filesOf(key, random() < 0.5 ? 'head-' : 'data-')) rmSync(file);
    },
    close: () => rmSync(root, { recursive: true }),
  };
}
