import type { Pattern } from './pattern.ts';

const WORK_QUEUE = /\/workqueue\.|([Qq]ueue|^[^[\s]*[Qq]ueue\[.*\])\)?\.(Get|Pop)\b/m;

export const CONTAINERS: Pattern[] = [
  {
    pattern: 'work-queue',
    cause: 'items that are taken from a work queue and never marked done',
    heap: WORK_QUEUE,
    holder: WORK_QUEUE,
  },
  {
    pattern: 'pinned-list',
    cause: 'a pointer to one element of each decoded list, which keeps the whole list alive',
    heap: /[Dd]ecode|Unmarshal/,
    leastObjectBytes: 256 * 1024,
  },
];
