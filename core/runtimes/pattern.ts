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
