import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { TokenScope } from '../../core/access/scopes.ts';
import type { Platform } from '../../core/common/platform.ts';
import type { Settings } from '../../core/settings/settings.ts';
import type { Storage } from '../../storage/storage.ts';
import type { Intake } from '../intake/intake.ts';
import type { Metrics } from './metrics.ts';

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;

export interface ApiContext {
  settings: Settings;
  storage: Storage;
  platform: Platform;
  intake: Intake;
  metrics: Metrics;
  /** A worker serves only its own health and metrics. */
  role: 'api' | 'worker';
  /** Told of each query. A scrape of the metrics is none. */
  onRead?(): void;
}

/** Adds some routes. Each gets its own Fastify scope, so its body parsers and hooks reach no other. */
export type Routes = (app: App, context: ApiContext) => void | Promise<void>;

type Scope = TokenScope | 'public';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** What a token must allow. A route that does not say is for admins alone. */
    scope?: Scope;
  }
  interface FastifyRequest {
    tenant: string;
    /** A path with its query, made to open without a token for a week. Unchanged when there are no tokens. */
    signedLink(link: string): Promise<string>;
  }
}
