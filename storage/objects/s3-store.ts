import {
  DeleteObjectsCommand,
  GetObjectCommand,
  type GetObjectCommandInput,
  ListObjectVersionsCommand,
  type ObjectIdentifier,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
  type S3ClientConfig,
  type S3ServiceException,
} from '@aws-sdk/client-s3';
import { DOCUMENT, documentFolders } from './document-folders.ts';
import { byKey, type ForeignDocument, type Listed, type ObjectStore, type Versioned } from './object-store.ts';

const KEYS_PER_DELETE = 1000;
const NOT_MODIFIED = 304;
/** A failed condition, a concurrent write, or If-Match on a key that is gone. */
const LOST_RACE = ['PreconditionFailed', 'ConditionalRequestConflict', 'NoSuchKey'];

const identifierOf = ({ Key, VersionId }: Partial<ObjectIdentifier>): ObjectIdentifier => ({ Key, VersionId });

const AGENT = {
  keepAlive: true,
  // A worker's pools together have about this many requests under way. The SDK would allow 50.
  maxSockets: 256,
  // S3 closes a connection that is idle for about 20 s. A round leaves many at once, so a retry would meet the next.
  timeout: 15_000,
};

export class S3Store implements ObjectStore {
  private readonly client: S3Client;
  private readonly bucket: string;
  private readonly prefix: string;
  private hasLeftMarker = false;

  /** `location` is `s3://bucket/prefix`. The SDK reads credentials and region from the environment. */
  constructor(location: string, config: S3ClientConfig = {}) {
    const [bucket, ...folders] = location.slice('s3://'.length).split('/').filter(Boolean);
    this.bucket = bucket;
    this.prefix = folders.map((folder) => `${folder}/`).join('');
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_REGION, AWS_DEFAULT_REGION } = process.env;
    const isCustom = Boolean(config.endpoint ?? AWS_ENDPOINT_URL_S3 ?? AWS_ENDPOINT_URL);
    this.client = new S3Client({
      region: AWS_REGION ?? AWS_DEFAULT_REGION ?? (isCustom ? 'us-east-1' : undefined),
      forcePathStyle: isCustom,
      // Every stored format has its own checksum, and some servers refuse the SDK's.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: {
        httpAgent: AGENT,
        httpsAgent: AGENT,
        connectionTimeout: 5000,
        socketTimeout: 15_000,
        requestTimeout: 30_000,
        throwOnRequestTimeout: true,
      },
      ...config,
    });
  }

  async put(key: string, bytes: Uint8Array): Promise<void> {
    await this.client.send(new PutObjectCommand({ ...this.at(key), Body: bytes }));
  }

  async get(key: string, length?: number, start = 0): Promise<Buffer | undefined> {
    const Range = length === undefined ? undefined : `bytes=${start}-${start + length - 1}`;
    try {
      return (await this.fetch({ ...this.at(key), Range }))?.bytes;
    } catch (error) {
      if ((error as Error).name === 'InvalidRange') return Buffer.alloc(0);
      throw error;
    }
  }

  async swap(key: string, bytes: Uint8Array, etag: string | undefined): Promise<string | undefined> {
    const condition = etag === undefined ? { IfNoneMatch: '*' } : { IfMatch: etag };
    try {
      return (await this.client.send(new PutObjectCommand({ ...this.at(key), Body: bytes, ...condition }))).ETag;
    } catch (error) {
      if (LOST_RACE.includes((error as Error).name)) return undefined;
      throw error;
    }
  }

  async getDocument(key: string, knownEtag?: string): Promise<Versioned | 'unchanged' | undefined> {
    try {
      return await this.fetch({ ...this.at(key), IfNoneMatch: knownEtag });
    } catch (error) {
      if ((error as S3ServiceException).$metadata?.httpStatusCode === NOT_MODIFIED) return 'unchanged';
      throw error;
    }
  }

  async list(folder: string): Promise<Listed[]> {
    const listed: Listed[] = [];
    const pages = paginateListObjectsV2({ client: this.client }, { Bucket: this.bucket, Prefix: this.prefix + folder });
    for await (const { Contents = [] } of pages) {
      for (const { Key = '', ETag = '', Size = 0, LastModified } of Contents) {
        listed.push({
          key: Key.slice(this.prefix.length),
          etag: ETag,
          sizeBytes: Size,
          modifiedMs: Number(LastModified),
        });
      }
    }
    return listed.sort(byKey);
  }

  delete(keys: readonly string[]): Promise<void> {
    return this.deleteObjects(keys.map((key) => ({ Key: this.prefix + key })));
  }

  async foreignDocuments(place: string): Promise<ForeignDocument[]> {
    const listed = await this.list(place.endsWith('/') ? place : `${place}${DOCUMENT}/`);
    return documentFolders(listed.map(({ key }) => key)).map(({ key, contentKey, keys }) => ({
      key,
      read: async () => (contentKey ? this.get(contentKey) : Buffer.alloc(0)),
      // The content goes last, so that what a failure leaves is still whole.
      remove: async () => {
        await this.delete(keys.filter((other) => other !== contentKey));
        if (contentKey) await this.delete([contentKey]);
      },
    }));
  }

  keepsVersions(): boolean {
    return this.hasLeftMarker;
  }

  async purgeVersions(prefix: string, isPurged: (key: string, isDeleted: boolean) => boolean): Promise<void> {
    const input = { Bucket: this.bucket, Prefix: this.prefix + prefix };
    // The markers that hide a key's versions go after all of them, or the key would come back.
    let hiding: ObjectIdentifier[] = [];
    // A page is purged once the next is listed, since a listing goes on from a version that must still exist.
    let page = await this.client.send(new ListObjectVersionsCommand(input));
    for (;;) {
      const { Versions = [], DeleteMarkers = [], IsTruncated, NextKeyMarker, NextVersionIdMarker } = page;
      const from = { KeyMarker: NextKeyMarker, VersionIdMarker: NextVersionIdMarker };
      if (IsTruncated) page = await this.client.send(new ListObjectVersionsCommand({ ...input, ...from }));
      hiding.push(...DeleteMarkers.filter(({ IsLatest }) => IsLatest).map(identifierOf));
      const deleted = new Set(hiding.map(({ Key }) => Key));
      const goes = ({ Key = '' }: ObjectIdentifier): boolean =>
        isPurged(Key.slice(this.prefix.length), deleted.has(Key));
      const earlier = [...Versions, ...DeleteMarkers].filter(({ IsLatest }) => !IsLatest).map(identifierOf);
      await this.deleteObjects(earlier.filter(goes));
      const continues = ({ Key }: ObjectIdentifier): boolean => IsTruncated === true && Key === NextKeyMarker;
      await this.deleteObjects(hiding.filter((marker) => !continues(marker) && goes(marker)));
      hiding = hiding.filter(continues);
      if (!IsTruncated) return;
    }
  }

  close(): void {
    this.client.destroy();
  }

  private at(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: this.prefix + key };
  }

  private async deleteObjects(objects: ObjectIdentifier[]): Promise<void> {
    for (let start = 0; start < objects.length; start += KEYS_PER_DELETE) {
      const Objects = objects.slice(start, start + KEYS_PER_DELETE);
      const reply = await this.client.send(new DeleteObjectsCommand({ Bucket: this.bucket, Delete: { Objects } }));
      this.hasLeftMarker ||= reply.Deleted?.some(({ DeleteMarker }) => DeleteMarker) ?? false;
      const failure = reply.Errors?.find(({ Code }) => Code !== 'NoSuchKey' && Code !== 'NoSuchVersion');
      if (failure) throw new Error(`could not delete ${failure.Key}: ${failure.Code}`);
    }
  }

  private async fetch(input: GetObjectCommandInput): Promise<Versioned | undefined> {
    try {
      const { Body, ETag = '' } = await this.client.send(new GetObjectCommand(input));
      const bytes = (await Body?.transformToByteArray()) ?? new Uint8Array(0);
      return { bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), etag: ETag };
    } catch (error) {
      if ((error as Error).name === 'NoSuchKey') return undefined;
      throw error;
    }
  }
}
