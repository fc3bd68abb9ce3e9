import { startReceiver } from './http.ts';

/** A stand-in for Slack or any webhook, on loopback. Set `answer` to make it fail. */
export async function startWebhook() {
  const { url, stop } = await startReceiver(async (request) => {
    const reply = { body: 'ok', ...(await webhook.answer(request)) };
    const body = request.body.toString();
    (reply.status < 300 ? webhook.messages : webhook.refused).push({ ...request, body, json: JSON.parse(body) });
    return reply;
  });
  const webhook = { url: `${url}/hook`, messages: [], refused: [], answer: (_request) => ({ status: 200 }), stop };
  return webhook;
}
