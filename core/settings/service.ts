import { baseUrl, expected, numberFrom, oneOf, optional, urlOf, withDefault } from './setting.ts';

function storeLocation(text: string): string {
  if (/^s3:\/\/[\w.-]+(\/|$)/.test(text) || !/^[a-z\d]{2,}:/i.test(text)) return text;
  throw expected('a directory or s3://bucket/prefix');
}

export const serviceSettings = {
  host: withDefault('TIDEMARK_HOST', '127.0.0.1', String),
  port: withDefault('TIDEMARK_PORT', '4040', numberFrom(0, 65535, 'whole number')),
  publicUrl: optional('TIDEMARK_PUBLIC_URL', baseUrl),
  store: withDefault('TIDEMARK_STORE', './data', storeLocation),
  redisUrl: optional('TIDEMARK_REDIS_URL', urlOf('redis', 'rediss')),
  flushSeconds: optional('TIDEMARK_FLUSH_SECONDS', numberFrom(0, 3600)),
  /** Without it, the store's own holds. */
  retentionDays: optional('TIDEMARK_RETENTION_DAYS', numberFrom(0.001, 36500)),
  deleteAfterSeconds: withDefault('TIDEMARK_DELETE_AFTER_SECONDS', '600', numberFrom(0, 30 * 86400)),
  logLevel: withDefault('TIDEMARK_LOG_LEVEL', 'info', oneOf('info', 'warn', 'error', 'silent')),
  serviceUrl: withDefault('TIDEMARK_URL', 'http://127.0.0.1:4040', baseUrl),
  serviceToken: optional('TIDEMARK_TOKEN', String),
};
