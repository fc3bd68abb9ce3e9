// Runs a workload's processes, and restarts those that die.
import { background, fleet, type Stint } from '../detection/model.ts';
import type { Random } from '../detection/random.ts';
import type { Site, Workload } from './model.ts';
import { Process, type Setting } from './process.ts';
import { type Death, go, type Runtime } from './runtimes.ts';

/** Traffic strays from its plan by about this share, for about this long at a time. */
const STRAY_SHARE = 0.12;
const STRAY_HOURS = 0.5;
const ROUNDING_HOURS = 1e-9;

export interface Kill {
  hours: number;
  death: Death;
}

export class Simulation implements Setting {
  readonly runtime: Runtime;
  readonly sites: Site[];
  readonly stepHours: number;
  /** The time of hour 0. Each run starts at another time of day. */
  readonly startMs: number;
  /** In order of their start. */
  readonly processes: Process[] = [];
  readonly kills: Kill[] = [];
  running: Process[] = [];
  /** Latest first. */
  private readonly coming: Stint[];
  private steps = 0;
  private stray = 0;

  constructor(
    readonly model: Workload,
    readonly random: Random,
  ) {
    const { runtime = go(), stints = fleet(1, model.hours) } = model;
    this.runtime = runtime;
    this.sites = [...background(random), ...model.sites].filter(
      ({ kind }) => kind !== 'goroutine' || runtime.hasGoroutines,
    );
    this.stepHours = model.cadenceSeconds / 3600;
    this.startMs = Math.round(random.uniform(1.7e12, 1.8e12));
    this.coming = stints.toSorted((a, b) => b.fromHours - a.fromHours);
  }

  get hours(): number {
    return this.steps * this.stepHours;
  }

  runTo(hours: number): void {
    while (this.hours + this.stepHours <= hours + ROUNDING_HOURS) this.step();
  }

  private step(): void {
    const { model, random, stepHours, coming } = this;
    this.steps++;
    const { hours } = this;
    const memory = Math.exp(-stepHours / STRAY_HOURS);
    this.stray = this.stray * memory + Math.sqrt(1 - memory ** 2) * random.normal();
    const isOver = ({ toHours }: Stint): boolean => hours > toHours + ROUNDING_HOURS;
    if (this.running.some(({ stint, death }) => death || isOver(stint))) {
      const staying = this.running.filter(({ stint }) => !isOver(stint));
      this.running = staying.map((process) => (process.death ? this.start(process.stint, hours - stepHours) : process));
    }
    for (let stint = coming.at(-1); stint && stint.fromHours < hours; stint = coming.at(-1)) {
      coming.pop();
      if (!isOver(stint))
        this.running.push(this.start(stint, stint.fromHours < 0 ? stint.fromHours : hours - stepHours));
    }
    const straying = Math.exp(STRAY_SHARE * this.stray);
    for (const process of this.running) {
      process.serve((model.load?.(hours, process.stint.instance) ?? 1) * straying);
      process.observe(hours);
      if (process.death) this.kills.push({ hours, death: process.death });
    }
  }

  /** An instance that goes on under the same version is a container that restarts. */
  private start(stint: Stint, startHours: number): Process {
    const { instance, version } = stint;
    const before = this.processes.findLast((process) => process.stint.instance === instance);
    const isRestart = before?.stint.version === version;
    const restarts = isRestart ? before.restarts + 1 : 0;
    const process = new Process(stint, startHours, restarts, isRestart ? before.death : undefined, this);
    for (let step = Math.round(startHours / this.stepHours) + 1; step <= 0; step++) {
      process.serve(this.model.load?.(step * this.stepHours, instance) ?? 1);
    }
    this.processes.push(process);
    return process;
  }
}
