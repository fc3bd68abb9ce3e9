import { MIB } from '../common/limits.ts';

/** Bounds on one query, which keep a process under 512 MB and an answer within seconds. */
export const QUERY_LIMITS = {
  /** In the blocks that the range touches. The manifest tells both before anything is read. */
  scannedProfiles: 30_000_000,
  scannedBytes: 512 * MIB,
  unpackedBytes: 4096 * MIB,
  selectedProfiles: 1_500_000,
  /** Of the selected instances' names and labels. */
  labelBytes: 48 * MIB,
  /** Of long label values, past which they are shortened. */
  longLabelBytes: 4 * MIB,
  /** Memory for a merged profile's names and calls, and for writing it as pprof. Past either, light calls are merged. */
  symbolBytes: 48 * MIB,
  pprofBytes: 96 * MIB,
  seriesPoints: 100_000,
  flameGraphNodes: 100_000,
} as const;
