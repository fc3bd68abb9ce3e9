// A directory and a bucket lay documents out differently, and a backup may be copied from either into the other.
import pMap from 'p-map';
import { keepDamaged } from './damaged.ts';
import { DIGESTS } from './digests.ts';
import { FINDINGS } from './findings-documents.ts';
import { LINK_KEY } from './links.ts';
import { MANIFESTS } from './manifests.ts';
import { DOCUMENT } from './objects/document-folders.ts';
import { type ForeignDocument, type ObjectStore, PARALLEL_READS } from './objects/object-store.ts';
import { RETENTION_KEY } from './retention.ts';
import { SPARES } from './spares.ts';
import { CLOCK_KEY } from './store-clock.ts';

export const ROOT_DOCUMENTS = [CLOCK_KEY, LINK_KEY, RETENTION_KEY];
const PLACES = [MANIFESTS, FINDINGS, SPARES, DIGESTS, 'refusals/', ...ROOT_DOCUMENTS];
const OUR_KEY = /^(refusals\/[^/]+|\w+\/[^/]+\/[\da-f]{24})$/;

const isOurs = (key: string): boolean => ROOT_DOCUMENTS.includes(key) || OUR_KEY.test(key);

/** Whether a bucket's key is a file of one of our documents, as a directory lays them out. */
export function isForeignKey(key: string): boolean {
  const [document, file] = key.split(`${DOCUMENT}/`);
  return file !== undefined && isOurs(document);
}

async function foreignDocuments(store: ObjectStore): Promise<ForeignDocument[]> {
  const found = await Promise.all(PLACES.map((place) => store.foreignDocuments?.(place) ?? []));
  return found.flat().filter(({ key }) => isOurs(key));
}

/** Gives each its place in this kind of store, and returns how many there were. Safe to repeat, and to race. */
export async function convertForeignDocuments(store: ObjectStore): Promise<number> {
  const convert = async ({ key, read, remove }: ForeignDocument): Promise<void> => {
    const bytes = await read();
    if (bytes && !(await store.swap(key, bytes, undefined))) {
      const own = await store.getDocument(key);
      if (typeof own !== 'object' || !own.bytes.equals(bytes)) await keepDamaged(store, key, bytes);
    }
    await remove();
  };
  return (await pMap(await foreignDocuments(store), convert, { concurrency: PARALLEL_READS })).length;
}

/** The store as it will read once converted, for those who must write nothing. */
export async function asIfConverted(store: ObjectStore): Promise<ObjectStore> {
  const foreign = new Map((await foreignDocuments(store)).map((document) => [document.key, document]));
  return {
    ...store,
    async getDocument(key, knownEtag) {
      const own = await store.getDocument(key, knownEtag);
      const bytes = own ? undefined : await foreign.get(key)?.read();
      return bytes ? { bytes, etag: 'foreign' } : own;
    },
    async list(folder) {
      const listed = (await store.list(folder)).map((one) => ({ ...one, key: one.key.split(`${DOCUMENT}/`)[0] }));
      return [...new Map(listed.map((one) => [one.key, one])).values()];
    },
  };
}
