// What a simulated run writes to, and its audit reads.
export const TENANT = 'default';
export const WORKLOADS = ['steady', 'doomed'];
export const refOf = (workload) => ({ tenant: TENANT, workload });
export const MUTE = { reason: 'known', until: '2027-01-01T00:00:00.000Z' };
