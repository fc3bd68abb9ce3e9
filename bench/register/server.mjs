// A small JSON route, so that the preload's share is as large as it gets. The first argument is the MiB to hold.
import Fastify from 'fastify';

globalThis.held = Array.from({ length: Number(process.argv[2]) * 10_000 }, (_, id) => ({ id, tags: [id] }));

const app = Fastify();
app.get('/quote/:id', async ({ params: { id } }) => ({
  id,
  lines: Array.from({ length: 10 }, (_, line) => ({ sku: `${id}-${line}`, cents: 100 * line })),
}));
await app.listen({ host: '127.0.0.1', port: 0 });
process.on('message', () => process.send(process.cpuUsage())).on('disconnect', () => process.exit());
process.send(app.server.address().port);
