export interface Listed {
  key: string;
  /** Only dependable for a document, as is `sizeBytes` only for an object written by `put`. */
  etag: string;
  sizeBytes: number;
  /** By the store's clock, which all processes share. */
  modifiedMs: number;
}

export interface Versioned {
  bytes: Buffer;
  etag: string;
}

/** Says that a location holds a store, and of which version. */
export const FORMAT_KEY = 'format';

/** A document in the layout of the other kind of store, as a backup that was copied from there holds it. */
export interface ForeignDocument {
  key: string;
  read(): Promise<Buffer | undefined>;
  remove(): Promise<void>;
}

/**
 * Holds two kinds of thing: objects, which never change, and documents, which change only by `swap`. A key is one or
 * the other, and never the folder of another key. Any call may throw, and a write that throws may still have happened.
 */
export interface ObjectStore {
  /** Durable once it resolves. */
  put(key: string, bytes: Uint8Array): Promise<void>;
  /** The object, or at most `length` bytes of it from `start` on. Undefined when there is none. */
  get(key: string, length?: number, start?: number): Promise<Buffer | undefined>;
  /**
   * Writes only if the document's etag is `etag` or, with none given, if it is absent. The new etag, if it wrote. MinIO
   * takes any etag for a document that was deleted, so one that guards data is never deleted.
   */
  swap(key: string, bytes: Uint8Array, etag: string | undefined): Promise<string | undefined>;
  getDocument(key: string, knownEtag?: string): Promise<Versioned | 'unchanged' | undefined>;
  /** Everything below a folder such as `inbox/`, in order of key. */
  list(folder: string): Promise<Listed[]>;
  /** Missing keys are no error. */
  delete(keys: readonly string[]): Promise<void>;
  /** Removes what writes that were cut short up to this time have left, in a store where they leave anything. */
  clearLeftovers?(untilMs: number): Promise<void>;
  /** `place` is a folder of documents, such as `manifests/`, or the key of one. */
  foreignDocuments?(place: string): Promise<ForeignDocument[]>;
  /**
   * In a store that keeps what is deleted or overwritten, removes those versions below `prefix` for good. `isPurged` is
   * told whether the key is deleted, as against having a newer version.
   */
  purgeVersions?(prefix: string, isPurged: (key: string, isDeleted: boolean) => boolean): Promise<void>;
  /** Whether a deletion has been seen to leave a version behind. */
  keepsVersions?(): boolean;
  /** Whether so many more bytes would leave too little room for workers, in a store that can fill up. */
  wouldFill?(bytes: number): boolean;
  close(): void;
}

/** How many reads one caller has under way at a time. */
export const PARALLEL_READS = 16;

export const byKey = (a: Listed, b: Listed): number => (a.key < b.key ? -1 : 1);

/** The store failed or could not be reached. Trying again later may work. */
export class StoreUnavailable extends Error {
  override readonly name = 'StoreUnavailable';
}
