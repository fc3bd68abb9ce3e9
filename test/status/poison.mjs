// Preloaded into a worker. It stands for an unknown fault: the process dies as it encodes a document of one workload.
const [field, death] = (process.env.POISON ?? '').split(':');

const DEATHS = {
  kill: () => process.kill(process.pid, 'SIGKILL'),
  spin() {
    for (;;);
  },
  buffers() {
    const held = Array.from({ length: 40 }, () => Buffer.alloc(10_000_000, 1));
    while (held.length > 0);
  },
  memory() {
    for (const held = []; ; ) held.push(Array.from({ length: 100_000 }, Math.random));
  },
};

const { stringify } = JSON;
JSON.stringify = (value, ...rest) => {
  if (value?.workload === 'poison' && value.revision && value[field]?.length > 0) DEATHS[death]();
  return stringify(value, ...rest);
};
