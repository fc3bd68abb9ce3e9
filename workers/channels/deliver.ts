import { CHANNELS } from '../../core/notify/channels/channels.ts';
import {
  composed,
  isClosing,
  type Message,
  pagePath,
  plainText,
  pprofPath,
  workloadPagePath,
} from '../../core/notify/message.ts';
import type { Failure, OutboxEntry } from '../../core/notify/outbox.ts';
import type { Route } from '../../core/notify/routing.ts';
import { publicUrlOf } from '../../core/settings/settings.ts';
import { signedLink } from '../../storage/links.ts';
import type { JobContext } from '../jobs/job.ts';
import { send } from './send.ts';

export type News = Pick<OutboxEntry, 'id' | 'kind' | 'isNearOom' | 'regression' | 'killed' | 'queuedMs'>;

/** Links are signed now, so that they last a week from the sending. */
export async function messagesOf(
  { storage, settings, runtime }: JobContext,
  tenant: string,
  news: readonly News[],
): Promise<Message[]> {
  const base = publicUrlOf(settings);
  const messages: Message[] = [];
  for (const one of news) {
    const id = one.regression?.id;
    const pageUrl = base + (id ? pagePath(id) : workloadPagePath(one.killed?.kill.workload ?? ''));
    const pprofUrl = !id || isClosing(one.kind) ? undefined : base + (await signedLink(storage, tenant, pprofPath(id)));
    messages.push(composed({ ...one, tenant, pageUrl, pprofUrl }, runtime.now()));
  }
  return messages;
}

/** Sends messages in one post or, with no route, logs them. */
export async function deliver(
  { runtime }: JobContext,
  route: Route | undefined,
  messages: readonly Message[],
  form: 'news' | 'digest' = 'news',
): Promise<Failure | undefined> {
  const { tenant } = messages[0];
  if (!route) {
    for (const message of messages) {
      // A signed link opens without a token, so it stays out of the log.
      const text = plainText({ ...message, pprofUrl: undefined });
      runtime.log.info({ tenant, kind: message.kind, text }, 'dry run: message not sent');
    }
    return undefined;
  }
  const { name, channel } = route;
  const { post, postDigest = post } = CHANNELS[channel];
  const failure = await send((form === 'digest' ? postDigest : post)(route, messages, runtime.now()), runtime.now);
  if (!failure) return void runtime.count('sent_messages', { channel });
  const { kind, cause } = failure;
  runtime.count('failed_messages', { channel, kind: kind === 'refused' ? 'permanent' : 'passing' });
  if (kind === 'refused') runtime.log.error({ tenant, route: name, cause }, 'message refused; check the route');
  else runtime.log.warn({ tenant, route: name, cause }, 'message not sent; it will be tried again');
  return failure;
}
