// server.js heap|buffers|timers|healthy QUOTES [PAUSE_MS]: a server that asks itself for that many quotes.
import { createServer, get } from 'node:http';
import { cachePrice } from './prices.ts';
import { quoteSteps } from './routes/quote.ts';

const [quotes, batch, pauseMs] = [Number(process.argv[3]), 10, Number(process.argv[4] ?? 60)];
const steps = [cachePrice, ...quoteSteps];
let served = 0;

const server = createServer((_request, reply) => {
  for (const end = served + batch; served < end; served++) for (const step of steps) step(served);
  reply.end();
});

function ask(): void {
  if (served >= quotes) process.exit();
  get({ host: '127.0.0.1', port: server.address().port }, (reply) => {
    reply.resume().on('end', () => setTimeout(ask, pauseMs));
  });
}

server.listen(0, '127.0.0.1', ask);
