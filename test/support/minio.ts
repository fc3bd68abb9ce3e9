import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { findTool, freePort, fromCondaForge, launch, scratchFolder } from './processes.ts';

export const MINIO = findTool('minio', fromCondaForge('minio-server'));

const credentials = { accessKeyId: 'testkey', secretAccessKey: 'testsecret123' };

/** A real MinIO on loopback. Pass a stopped one to start it again on the same port and data. */
export async function startMinio(earlier?) {
  const port = earlier?.port ?? (await freePort());
  const folder = earlier?.folder ?? scratchFolder();
  const endpoint = `http://127.0.0.1:${port}`;
  const args = ['server', '--address', `127.0.0.1:${port}`, '--certs-dir', join(folder, 'certs'), '--quiet'];
  const server = launch(MINIO, [...args, join(folder, 'data')], {
    env: {
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_UPDATE: 'off',
      MINIO_BROWSER: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
    },
  });
  const clientConfig = { endpoint, credentials, region: 'us-east-1', forcePathStyle: true };
  const client = new S3Client(clientConfig);
  // It takes a bucket some time before it can issue credentials.
  await server.until(async () => (await fetch(`${endpoint}/minio/health/cluster`)).ok);
  const hasBucket = (error) => error.name === 'BucketAlreadyOwnedByYou';
  await server.until(() => client.send(new CreateBucketCommand({ Bucket: 'tidemark' })).catch(hasBucket));
  client.destroy();
  return {
    port,
    folder,
    server,
    clientConfig,
    /** The environment for a new, empty store. */
    newStore: () => ({
      TIDEMARK_STORE: `s3://tidemark/${randomUUID().slice(0, 8)}`,
      AWS_ENDPOINT_URL_S3: endpoint,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    }),
    stop: () => server.stop('SIGKILL'),
  };
}
