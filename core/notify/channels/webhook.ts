// https://github.com/standard-webhooks/standard-webhooks/blob/main/spec/standard-webhooks.md
import { Webhook } from 'standardwebhooks';
import { rfc3339, SECOND_MS } from '../../time.ts';
import type { Channel } from './channel.ts';

/** The base64 of 24 to 64 bytes. */
const SECRET = /^whsec_(?:[A-Za-z\d+/]{4}){8,21}(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;

export const webhook: Channel = {
  lackOf: ({ secret = '' }) =>
    SECRET.test(secret) ? undefined : 'a "secret" of whsec_ and the base64 of 24 to 64 random bytes',
  post({ url, secret = '' }, [{ id, kind, queuedMs, tenant, title, regression, pageUrl, pprofUrl, isTest }], nowMs) {
    const body = JSON.stringify({
      type: isTest ? 'test' : `finding.${kind.replace('-', '_')}`,
      timestamp: rfc3339(queuedMs),
      data: { tenant, title, url: pageUrl, pprofUrl, regression },
    });
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(nowMs / SECOND_MS)),
      'webhook-signature': new Webhook(secret).sign(id, new Date(nowMs), body),
    };
    return { url, body, headers };
  },
};
