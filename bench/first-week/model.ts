// What a first week adds to the terms of ../detection/model.ts. All of it is optional.
import type { Moment, SiteModel, WorkloadModel } from '../detection/model.ts';
import type { Runtime } from './runtimes.ts';

export interface Site extends SiteModel {
  /** Until this holds, `lifetimeHours` frees nothing, as in a cache that is not yet full. Always by default. */
  isEvicting?(moment: Moment): boolean;
  /** The share of what the stack allocates that is kept at all. All of it by default. */
  keptShare?: number;
  /** From this age of the process, new objects show at the leaf's caller. */
  inlinedAfterHours?: number;
}

/** Profiles begin at hour 0. A stint that begins before that is a process that is old when it is first seen. */
export interface Workload extends WorkloadModel {
  sites: Site[];
  /** Go with its defaults, unless given. */
  runtime?: Runtime;
  /** Memory that no profile shows: cgo, or Node's buffers. */
  outsideMib?(moment: Moment): number;
  sendsResident?: boolean;
  /** Both `restarts` and `afterOomKill`. */
  sendsRestarts?: boolean;
  /** Each stack's allocations since the process began, as Go's own endpoints give them. */
  sendsCounters?: boolean;
  hidesVersion?: boolean;
}
