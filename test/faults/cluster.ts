import { startMinio } from '../support/minio.ts';
import { startRedis } from '../support/redis.ts';
import { startWebhook } from '../support/webhook.ts';
import { startRole } from './roles.ts';

/** Real processes of the given roles on MinIO and Redis, with a stand-in for Slack. */
export async function startCluster(roles) {
  const [minio, redis, slack] = await Promise.all([startMinio(), startRedis(), startWebhook()]);
  const env = {
    ...minio.newStore(),
    TIDEMARK_REDIS_URL: redis.url,
    TIDEMARK_SLACK_WEBHOOK_URL: slack.url,
    TIDEMARK_SLACK_SUSPECTED: 'true',
  };
  const cluster = {
    minio,
    redis,
    slack,
    env,
    members: await Promise.all(roles.map((role) => startRole(role, env))),
    apiUrls: () => cluster.members.filter(({ role }) => role === 'api').map(({ url }) => url),
    async stop() {
      await Promise.all(cluster.members.map(({ server }) => server.stop('SIGKILL')));
      await Promise.all([cluster.minio.stop(), cluster.redis.stop(), slack.stop()]);
    },
  };
  return cluster;
}
