import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, Redis } from 'ioredis';

export const RETRY_MS = 500;

export type RedisClient = Redis | Cluster;

/**
 * Resolves, however long that takes, to a ready client of the kind that the server needs: a URL does not say whether it
 * names a node of a cluster. `watch` gets each client before it connects. The signal ends the wait and the connection.
 */
export async function connectRedis(
  url: string,
  signal: AbortSignal,
  watch: (client: RedisClient) => void,
): Promise<RedisClient> {
  async function ready<Client extends RedisClient>(client: Client): Promise<Client> {
    watch(client);
    signal.addEventListener('abort', () => client.disconnect());
    // An error is for `watch` to report, and the client tries again by itself.
    while (client.status !== 'ready') await once(client, 'ready', { signal }).catch(() => signal.throwIfAborted());
    return client;
  }

  const node = await ready(new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => RETRY_MS }));
  if (!(await hasPeers(node, signal))) return node;
  node.disconnect();
  const { host, port, username, password, tls } = node.options;
  return ready(
    new Cluster([{ host, port }], {
      redisOptions: { username, password, tls, maxRetriesPerRequest: null },
      clusterRetryStrategy: () => RETRY_MS,
      // A certificate names the host, so the name is kept for connecting.
      dnsLookup: (name, done) => done(null, name),
    }),
  );
}

/** The only node of a cluster serves every slot, and does not know the address that a cluster client would ask it for. */
async function hasPeers(node: Redis, signal: AbortSignal): Promise<boolean> {
  for (;;) {
    try {
      const isInCluster = (await node.info()).includes('cluster_enabled:1');
      return isInCluster && !/^cluster_known_nodes:1\b/m.test(await node.cluster('INFO'));
    } catch (error) {
      node.emit('error', error);
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}
