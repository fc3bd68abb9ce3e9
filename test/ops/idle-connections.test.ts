import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { S3Store } from '../../storage/objects/s3-store.ts';
import { startServer } from '../support/http.ts';

test('the store closes an idle connection by itself, and then makes a new one', async () => {
  const sockets = new Set();
  const server = await startServer((request, reply) => {
    sockets.add(request.socket);
    reply.end('stored');
  });
  onTestFinished(server.stop);
  const store = new S3Store('s3://bucket', { endpoint: server.url });
  onTestFinished(() => store.close());
  for (const key of ['a', 'b']) await store.get(key);
  expect(sockets.size).toBe(1);
  await once([...sockets][0], 'close');
  expect(String(await store.get('c'))).toBe('stored');
  expect(sockets.size).toBe(2);
});
