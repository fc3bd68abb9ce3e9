/** A usual cause of leaks, and the frames that give it away. */
export interface Pattern {
  pattern: string;
  /** Completes "checkout is leaking …". */
  leaks?: string;
  /** Completes "Likely cause: …". */
  cause: string;
  /**
   * Each is tried on stacks written leaf first, with `function file` on each line. Any one is enough: `goroutines` and
   * `heap` must match a good share of the growth of their kind, and `holder` the stack of the likely holder.
   */
  goroutines?: RegExp;
  heap?: RegExp;
  holder?: RegExp;
  /** A stack counts only if this matches too, tried on the whole of it. */
  within?: RegExp;
  /** A stack counts only if a dependency made it, with none of the program's code. */
  isInDependency?: boolean;
  /** The pattern applies only to objects at least this large. */
  leastObjectBytes?: number;
  /** No cache or pool looks like this, so it confirms a leak. */
  isNoCache?: boolean;
}

// A listener is a few bytes, and its closure may keep kilobytes, so the sampler seldom sees the call that adds it.
// It sees the function that made the closure, whose name is then the only sign.
export const SUBSCRIPTION: Pattern = {
  pattern: 'subscription',
  cause: "going by the function's name, a listener or callback that is added and never removed",
  heap: /^(\S*\.)?([Ss]ubscribe([A-Z]\w*)?|([Aa]dd|[Rr]egister)\w*(Listener|Callback|Observer|Subscriber)s?) /m,
};

// Kinds that every runtime has. Each adds the frames that show them.

export const UNCLOSED = {
  pattern: 'unclosed',
  cause: 'a client, decoder or writer that is made for each use and never closed',
};

export const METRIC_LABELS = {
  pattern: 'metric-labels',
  leaks: 'metric series',
  cause: 'a metric label with ever new values, such as an id, an address or a raw path',
};

export const RECOMPILED = {
  pattern: 'recompiled',
  cause: 'a schema, template or expression that is compiled for each use, and kept in a cache with no eviction',
};

export const KEPT_REQUEST = {
  pattern: 'kept-request',
  cause: 'requests, or parts of them, that a registry or cache with no eviction keeps after the reply',
};

export const NO_EVICTION = {
  pattern: 'no-eviction',
  cause: 'a registry, store or cache that is added to and never evicts',
};
