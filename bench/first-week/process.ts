// One process: what it truly holds, what its profiles show of that, and whether it dies.
import type { Moment, Stint } from '../detection/model.ts';
import type { Random } from '../detection/random.ts';
import type { Site, Workload } from './model.ts';
import { busyness, type Death, deathOf, type Runtime, type Usage } from './runtimes.ts';
import { SAMPLES_PER_MIB, SampledSite } from './sampled-site.ts';

/** Objects that live for less than this are a request's own. In V8 most of them die young. */
const REQUEST_HOURS = 0.01;
/** A request's stack makes this many times the promoted garbage of any other. */
const REQUEST_GARBAGE = 30;
/** Runtimes give freed memory back to the system about this slowly. */
const RELEASE_HOURS = 0.1;
const JITTER_SHARE = 0.1;

/** What all processes of a run share. */
export interface Setting {
  model: Workload;
  runtime: Runtime;
  sites: Site[];
  stepHours: number;
  random: Random;
}

/** A profile of each kind. Its lists have one entry for each row of each site. */
export interface Snapshot {
  hours: number;
  heapSamples: number[];
  allocatedSamples: number[];
  goroutines: number[];
  allocatedMib: number;
  residentMib: number;
}

export class Process {
  /** Those not yet taken by whoever receives them. */
  readonly sent: Snapshot[] = [];
  readonly usage: Usage = { liveMib: 0, goroutines: 0, outsideMib: 0, load: 1 };
  residentMib = 0;
  death?: Death;
  private readonly heap: SampledSite[];
  private readonly parked: SampledSite[];
  private readonly amounts: Float64Array;
  private readonly garbageShares: number[];
  private readonly works = [0];
  private readonly moment: Moment;
  private allocatedMib = 0;
  private collectedAtMib = Number.NEGATIVE_INFINITY;
  private heapProfile = { heapSamples: [] as number[], allocatedSamples: [] as number[] };

  constructor(
    readonly stint: Stint,
    readonly startHours: number,
    readonly restarts: number,
    /** How the process before it in the same container ended, if it died. */
    readonly deathBefore: Death | undefined,
    private readonly setting: Setting,
  ) {
    const sampled = setting.sites.map((site) => new SampledSite(site, setting.random));
    this.heap = sampled.filter(({ site }) => site.kind !== 'goroutine');
    this.parked = sampled.filter(({ site }) => site.kind === 'goroutine');
    this.amounts = new Float64Array(this.heap.length);
    const weights = this.heap.map(({ site }): number => {
      if (isRequests(site)) return REQUEST_GARBAGE;
      return site.kind === 'heap' && (site.lifetimeHours || site.keptShare) ? 1 : 0;
    });
    const total = weights.reduce((sum, weight) => sum + weight);
    this.garbageShares = weights.map((weight) => weight / total);
    const { instance, version } = stint;
    this.moment = { hours: 0, age: 0, instance, version, load: 1, work: (lastHours) => this.workOf(lastHours) };
  }

  /** Serves one interval's traffic. */
  serve(load: number): void {
    const { stepHours, runtime } = this.setting;
    this.works.push(this.works[this.works.length - 1] + load * stepHours);
    this.allocatedMib += (runtime.allocatedMibPerSecond ?? 0) * busyness(load) * stepHours * 3600;
    this.moment.load = load;
    this.usage.load = load;
  }

  /** Finds what the process holds after serving. It then dies, or sends its profiles. */
  observe(hours: number): void {
    const { model, runtime, stepHours, random } = this.setting;
    const { moment, usage, amounts, heap } = this;
    moment.hours = hours;
    moment.age = hours - this.startHours;
    usage.liveMib = 0;
    usage.goroutines = 0;
    usage.outsideMib = model.outsideMib?.(moment) ?? 0;
    for (let at = 0; at < heap.length; at++) {
      amounts[at] = heap[at].site.level(moment);
      usage.liveMib += amounts[at];
    }
    const goroutines: number[] = [];
    for (const sampled of this.parked) {
      sampled.sample(moment, sampled.site.level(moment), false);
      goroutines.push(sampled.current.live);
      usage.goroutines += sampled.current.live;
    }
    this.death = deathOf(runtime, usage, model.limitMib);
    if (this.death) return;
    const neededMib = runtime.residentMib(usage);
    this.residentMib = neededMib + Math.max(0, this.residentMib - neededMib) * Math.exp(-stepHours / RELEASE_HOURS);
    if (runtime.promotedMibPerHour) this.sampleWithGarbage(runtime.promotedMibPerHour);
    else this.sampleIfCollected();
    if (model.isSilent?.(hours)) return;
    this.sent.push({
      hours: hours - stepHours * random.uniform(0, JITTER_SHARE),
      heapSamples: this.heapProfile.heapSamples,
      allocatedSamples: this.heapProfile.allocatedSamples,
      goroutines,
      allocatedMib: this.allocatedMib,
      residentMib: this.residentMib * random.uniform(0.97, 1),
    });
  }

  /** Go's profile is as of the last collection, and repeats until the next. */
  private sampleIfCollected(): void {
    if (this.allocatedMib - this.collectedAtMib < this.setting.runtime.garbageMib(this.usage)) return;
    this.collectedAtMib = this.allocatedMib;
    for (let at = 0; at < this.heap.length; at++) this.heap[at].sample(this.moment, this.amounts[at], false);
    this.writeHeapProfile();
  }

  /** V8's samples stay until a full collection, which makes a sawtooth. */
  private sampleWithGarbage(promotedMibPerHour: number): void {
    const { runtime, stepHours, random } = this.setting;
    const promoted = promotedMibPerHour * busyness(this.usage.load) * stepHours * SAMPLES_PER_MIB;
    let dead = 0;
    for (let at = 0; at < this.heap.length; at++) {
      const sampled = this.heap[at];
      sampled.sample(this.moment, this.amounts[at], !isRequests(sampled.site));
      if (this.garbageShares[at] > 0) sampled.current.dead += random.poisson(promoted * this.garbageShares[at]);
      for (const row of sampled.rows) dead += row.dead;
    }
    if (dead > runtime.garbageMib(this.usage) * SAMPLES_PER_MIB) {
      for (const { rows } of this.heap) for (const row of rows) row.dead = 0;
    }
    this.writeHeapProfile();
  }

  private writeHeapProfile(): void {
    const heapSamples: number[] = [];
    const allocatedSamples: number[] = [];
    for (const { rows } of this.heap) {
      for (const { live, dead, allocated } of rows) {
        heapSamples.push(live + dead);
        if (this.setting.model.sendsCounters) allocatedSamples.push(Math.floor(allocated));
      }
    }
    this.heapProfile = { heapSamples, allocatedSamples };
  }

  private workOf(lastHours = Number.POSITIVE_INFINITY): number {
    const { works } = this;
    const last = works.length - 1;
    const at = Math.max(0, last - lastHours / this.setting.stepHours);
    const whole = Math.floor(at);
    return whole >= last ? 0 : works[last] - works[whole] - (at - whole) * (works[whole + 1] - works[whole]);
  }
}

const isRequests = ({ lifetimeHours = 1 }: Site): boolean => lifetimeHours < REQUEST_HOURS;
