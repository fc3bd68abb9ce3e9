import { type WorkloadModel, weekly } from './model.ts';
import type { Random } from './random.ts';

/** A workload with a known answer. It is drawn anew from each seed. */
export interface Scenario {
  name: string;
  /** One call site for each finding that must stand at the end. None for a healthy workload. */
  callSites: string[];
  /** What the findings are at the end; `leak` by default. */
  verdict?: 'fixed';
  /** The only instances that may be named; any by default. */
  instances?: number[];
  /** Before this, a warm-up or a first cycle may be suspected. It is never confirmed. */
  settledHours?: number;
  model(random: Random): Partial<WorkloadModel> & Pick<WorkloadModel, 'sites'>;
}

const USUAL = { hours: 8, cadenceSeconds: 120 };
export const WEEK = { hours: 168, cadenceSeconds: 900, load: weekly };

export const modelOf = (scenario: Scenario, random: Random): WorkloadModel => ({ ...USUAL, ...scenario.model(random) });
