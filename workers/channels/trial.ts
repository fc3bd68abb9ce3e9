import { CHANNELS } from '../../core/notify/channels/channels.ts';
import type { Message } from '../../core/notify/message.ts';
import type { Failure } from '../../core/notify/outbox.ts';
import type { Route } from '../../core/notify/routing.ts';
import { sampleRegression } from '../../core/notify/sample.ts';
import type { Runtime } from '../../core/runtime.ts';
import { DEFAULT_TENANT } from '../../core/workload.ts';
import { send } from './send.ts';

export function sampleMessage(runtime: Runtime, publicUrl: string, tenant = DEFAULT_TENANT): Message {
  const queuedMs = runtime.now();
  const regression = sampleRegression(queuedMs);
  const title = `Test, nothing is wrong: ${regression.title}`;
  const pageUrl = `${publicUrl}/`;
  return {
    id: runtime.uniqueId(),
    tenant,
    kind: 'found',
    isNearOom: false,
    isTest: true,
    queuedMs,
    title,
    details: regression.details,
    regression,
    pageUrl,
  };
}

/** Sends a sample straight to a route, with no store. */
export const tryRoute = (runtime: Runtime, publicUrl: string, route: Route): Promise<Failure | undefined> =>
  send(
    CHANNELS[route.channel].post(route, [sampleMessage(runtime, publicUrl, route.tenant)], runtime.now()),
    runtime.now,
  );
