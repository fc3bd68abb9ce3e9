// The sizes at which sites have levelled off, which a ledger remembers after their processes have left the history.

export interface KnownSize {
  /** The detector's name for the site. Format version 1 has this and `bytes` alone, for every cluster. */
  identity?: string;
  /** The ids that a finding of the site may have. */
  ids?: string[];
  /** Absent for `inuse_space`. */
  sampleType?: string;
  /** In the sample type's unit. */
  bytes?: number;
}

const SIZES_KEPT = 100;

export const knownSizeIn = (
  known: readonly KnownSize[],
  id: string,
  identity: string,
  type: string,
): number | undefined =>
  known.find(
    ({ sampleType = 'inuse_space', ...one }) =>
      sampleType === type && (one.identity === identity || one.ids?.includes(id)),
  )?.bytes;

/** The newest come first, and so win. */
export const remembered = (known: KnownSize[], learnt: readonly KnownSize[]): KnownSize[] =>
  learnt.length === 0 ? known : [...learnt, ...known].slice(0, SIZES_KEPT);
