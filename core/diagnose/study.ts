import type { Fleet } from '../detect/fleet.ts';
import type { Curve } from '../detect/series.ts';
import { curveOf, type JudgedType, type TableReader, tableReader } from '../detect/table.ts';
import type { History, ProcessHistory } from '../history/history.ts';
import type { StackSet } from './stack-set.ts';

/** A history, with the work on it that all its findings share. Nothing is worked out until it is asked for. */
export class Study {
  readonly tableOf: TableReader;

  constructor(
    readonly history: History,
    /** By `fleetKey`. */
    readonly fleets: Map<string, Fleet>,
    /** For processes that sent no limit of their own. */
    readonly memoryLimitBytes?: number,
  ) {
    this.tableOf = tableReader(history);
  }

  /** What some stacks hold in a process, whichever build it runs. */
  curveOf(process: ProcessHistory, type: JudgedType, stacks: StackSet): Curve | undefined {
    const table = this.tableOf(process, type);
    return (
      table &&
      curveOf(
        table,
        [...table.stacks.keys()].filter((row) => stacks.has(table.stacks[row])),
      )
    );
  }
}
