import type { RouteOptions } from 'fastify';
import { asPublic, guardAccess } from './access/access.ts';
import { ADMIN_ROUTES } from './admin/routes.ts';
import { bareApp } from './bare-app.ts';
import { compressReplies } from './common/compression.ts';
import type { ApiContext, App } from './common/context.ts';
import { noteRefusals } from './failures/note-refusals.ts';
import { FINDING_ROUTES } from './findings/routes.ts';
import { healthRoutes } from './health.ts';
import { refuseUnknownParameters } from './known-parameters.ts';
import { limitRequests } from './limits/request-limits.ts';
import { METRIC_ROUTES } from './metrics/routes.ts';
import { pageRoutes } from './page/routes.ts';
import { PROTOCOL_ROUTES } from './protocols/routes.ts';
import { QUERY_ROUTES } from './query-routes.ts';
import { serveReference } from './reference.ts';
import { UPLOAD_ROUTES } from './uploads/routes.ts';

const PROCESS_ROUTES = [healthRoutes, ...METRIC_ROUTES];
const API_ROUTES = [
  ...UPLOAD_ROUTES,
  ...PROTOCOL_ROUTES,
  ...FINDING_ROUTES,
  ...QUERY_ROUTES,
  ...ADMIN_ROUTES,
  pageRoutes,
];

/** The application that a server, a Lambda function and the tests share. */
export async function buildApp(context: ApiContext): Promise<App> {
  const { role } = context;
  const app = bareApp(context.platform);
  guardAccess(app, context);
  limitRequests(app, context);
  noteRefusals(app, context);
  refuseUnknownParameters(app);
  await compressReplies(app);
  if (role === 'api') await asPublic(app, () => serveReference(app));
  for (const routes of PROCESS_ROUTES) app.register(async (scope: App) => routes(scope, context));
  for (const routes of role === 'api' ? API_ROUTES : []) {
    app.register(async (scope: App) => {
      scope.addHook('onRoute', (route) => noteReads(route, context));
      await routes(scope, context);
    });
  }
  return app;
}

/** By route, so that uploads pay for no hook. */
function noteReads(route: RouteOptions, { onRead }: ApiContext): void {
  if (route.config?.scope !== 'read') return;
  route.preHandler = [route.preHandler ?? [], async () => onRead?.()].flat();
}
