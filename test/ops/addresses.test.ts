import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { launchForTest } from '../support/agent.ts';
import { CLI } from '../support/command.ts';
import { imageConfig } from '../support/images.ts';
import { ROOT, run, scratchFolder } from '../support/processes.ts';

/** A network of its own has only loopback, so "every address" reaches nobody else. */
const ISOLATED = ['--map-root-user', '--net', 'sh', '-c'];
const CAN_ISOLATE =
  spawnSync('unshare', [...ISOLATED, 'ip link set lo up && ip address del ::1/128 dev lo']).status === 0;
if (!CAN_ISOLATE) process.stderr.write('Skipping the tests that need unshare, ip and a kernel with IPv6.\n');

describe.skipIf(!CAN_ISOLATE).each([
  ['IPv6', '127.0.0.1/8', '[::1]'],
  ['IPv4', '::1/128', '127.0.0.1'],
])("with the image's host and only %s addresses", (_, removed, address) => {
  test.each([
    ['the service', ['serve']],
    ['the agent', ['agent', '--health-port=4040', '--workload=a', `${address}:6060`]],
  ])('%s answers its probe', async (_, args) => {
    const env = {
      TIDEMARK_HOST: imageConfig(ROOT).env.TIDEMARK_HOST,
      TIDEMARK_STORE: scratchFolder(),
      TIDEMARK_TOKENS: 'default:admin:a-secret-of-some-length',
    };
    const script = `ip link set lo up && ip address del ${removed} dev lo && exec "$@"`;
    const server = launchForTest('unshare', [...ISOLATED, script, 'sh', process.execPath, CLI, ...args], { env });
    await server.until(() => server.stdout);
    const probe = `fetch('http://${address}:4040/healthz').then(({ status }) => console.log(status))`;
    const inside = [`--target=${server.child.pid}`, '--user', '--net', '--preserve-credentials', process.execPath];
    await expect.poll(async () => (await run('nsenter', [...inside, '-e', probe])).stdout).toContain('200');
  });
});
