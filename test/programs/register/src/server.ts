// server.js heap|buffers|timers|healthy QUOTES [PAUSE_MS]: a server that asks itself for that many quotes.
import { createServer, get } from 'node:http';
import { cachePrice } from './prices.ts';
import { quoteSteps } from './routes/quote.ts';

const [quotes, batch, pauseMs] = [Number(process.argv[3]), 10, Number(process.argv[4] ?? 60)];
const steps = [cachePrice, ...quoteSteps];
const startMs = performance.now();
let served = 0;

const server = createServer((_request, reply) => {
  // By the clock, so that a busy machine does not bend the growth.
  const due = Math.min(quotes, (batch * (performance.now() - startMs)) / pauseMs);
  for (; served < due; served++) for (const step of steps) step(served);
  reply.end();
});

function ask(): void {
  if (served >= quotes) return void setTimeout(process.exit, 700);
  get({ host: '127.0.0.1', port: server.address().port }, (reply) => {
    reply.resume().on('end', () => setTimeout(ask, pauseMs));
  });
}

server.listen(0, '127.0.0.1', ask);
