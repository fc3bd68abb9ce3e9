import { Redis } from 'ioredis';
import { findTool, freePort, fromCondaForge, launch, scratchFolder } from './processes.ts';

export const REDIS = findTool('redis-server', fromCondaForge('redis-server'));

/** A real Redis on loopback that keeps nothing. Pass a stopped one to start it again, empty, on the same port. */
export async function startRedis(earlier?, flags = []) {
  const port = earlier?.port ?? (await freePort());
  const place = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dir', scratchFolder()];
  const server = launch(REDIS, [...place, ...flags]);
  await server.until(() => server.stdout.includes('Ready to accept connections'));
  return { port, server, url: `redis://127.0.0.1:${port}`, stop: () => server.stop('SIGKILL') };
}

const SLOTS = 16_384;

/** The nodes of a real cluster, which share the slots evenly and want a password. */
export async function startRedisCluster(size) {
  const nodes = await Promise.all(
    Array.from({ length: size }, async () => {
      const busPort = await freePort();
      const flags = ['--cluster-enabled', 'yes', '--cluster-port', String(busPort), '--requirepass', 'p@ss'];
      const node = await startRedis(undefined, flags);
      return { ...node, busPort, url: node.url.replace('//', '//:p%40ss@') };
    }),
  );
  const clients = nodes.map(({ url }) => new Redis(url));
  const firstSlot = (index) => Math.floor((index * SLOTS) / size);
  for (const [index, client] of clients.entries()) {
    await client.call('CLUSTER', 'ADDSLOTSRANGE', firstSlot(index), firstSlot(index + 1) - 1);
    for (const { port, busPort } of nodes.slice(0, index))
      await client.call('CLUSTER', 'MEET', '127.0.0.1', port, busPort);
  }
  for (const client of clients) {
    await nodes[0].server.until(async () => (await client.call('CLUSTER', 'INFO')).includes('cluster_state:ok'));
    client.disconnect();
  }
  return nodes;
}
