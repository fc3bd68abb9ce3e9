import { expect, test } from 'vitest';
import { examine, findingId } from '../../core/diagnose/examine.ts';
import { judge } from '../../core/diagnose/judge.ts';
import { describeFrame } from '../../core/runtimes/runtimes.ts';
import { historyOfHeaps } from './heaps.ts';

const leakingAt = (...stacks) =>
  historyOfHeaps([{ heap: (hours) => Object.fromEntries(stacks.map((stack) => [stack, 1 + 60 * hours])) }]);

function findingOf(history) {
  const { regressions } = judge('shop', history);
  expect(regressions).toHaveLength(1);
  return regressions[0];
}

const module = (path, name) => `${path}.${name}|/go/pkg/mod/${path}@v1.2.3/file.go`;
const NEXT = 'net/http.HandlerFunc.ServeHTTP|server.go';
const SERVER = `${NEXT} net/http.(*conn).serve|server.go`;
const GO_WRAPPED = `${module('example.org/sets', 'New')} ${module('example.org/meter', '(*handler).serve')} ${NEXT}
  main.logged.func1|main.go ${SERVER}`;
const NODE_WRAPPED = `remember|/app/node_modules/visits/index.js next|/app/node_modules/express/lib/router/index.js
  logged|/app/log.js handle|/app/node_modules/express/lib/router/layer.js`;

test.each([
  ["a library's middleware under a wrapper", GO_WRAPPED, 'example.org/meter.(*handler).serve'],
  [
    "the same under Gin's Next",
    `${module('example.org/meter', 'count')} ${module('github.com/gin-gonic/gin', '(*Context).Next')} main.logged|main.go`,
    'example.org/meter.count',
  ],
  [
    "the same under Echo's closures",
    `${module('example.org/meter', 'Middleware.func1')} main.logged.func1|main.go ${SERVER}`,
    'example.org/meter.Middleware.func1',
  ],
  ['the same under Express', NODE_WRAPPED, 'remember'],
  ['a handler that calls a library', `${module('example.org/sets', 'New')} main.buy|main.go ${SERVER}`, 'main.buy'],
  ['a protobuf stub', `shop/pb.(*Order).Unmarshal|order.pb.go main.buy|main.go ${SERVER}`, 'main.buy'],
  ['a deep copy', 'shop/api.(*Pod).DeepCopy|zz_generated.deepcopy.go main.track|main.go', 'main.track'],
  ['a stub in Node', 'decode|/app/order_pb.js buy|/app/shop.js', 'buy'],
  [
    'a stub that only middleware calls',
    `shop/pb.serveOrder|order.pb.gw.go ${NEXT} main.logged.func1|main.go ${SERVER}`,
    'shop/pb.serveOrder',
  ],
  [
    'a transport that wraps another',
    `net/http.(*Transport).RoundTrip|transport.go main.(*signed).RoundTrip|main.go net/http.send|client.go
     main.fetch|main.go`,
    'main.fetch',
  ],
  [
    "a server's own thread",
    'net/textproto.readMIMEHeader|reader.go net/http.readRequest|request.go net/http.(*conn).serve|server.go',
    'net/http.readRequest',
  ],
  ['folded stacks without files', 'remember serve main', 'remember'],
  ['a built-in of V8', 'push remember|/app/store.js', 'remember'],
  ['C code under Go', 'libc.so.6+0x1f20 main.resize|main.go', 'main.resize'],
])('the call site of %s', (_, stack, expected) => {
  expect(findingOf(leakingAt(stack)).callSite.function).toBe(expected);
});

test.each([
  [GO_WRAPPED, 'main.logged.func'],
  [NODE_WRAPPED, 'logged log.js'],
  ['remember serve main', 'main'],
  ['shop/pb.(*Order).Unmarshal|order.pb.go main.buy|main.go', 'shop/pb.(*Order).Unmarshal'],
])('a stored finding of %s is reached by its former name', (stack, name) => {
  const { observed, study } = examine('shop', leakingAt(stack));
  expect(observed[0].aliasIds).toContain(findingId('shop', [...study.fleets.keys()][0], name));
});

test('a library that leaks by itself is named with its version', () => {
  const { summary, library } = findingOf(leakingAt(GO_WRAPPED));
  expect(library).toEqual({ name: 'example.org/meter', version: 'v1.2.3' });
  expect(summary).toContain('at meter.(*handler).serve in example.org/meter v1.2.3');
});

test.each([
  ['github.com/IBM/mq/pool.Get', '/go/pkg/mod/github.com/!i!b!m/mq@v1.4.0/pool/a.go', 'github.com/IBM/mq', 'v1.4.0'],
  ['example.org/mq/v2.Get', 'example.org/mq/v2@v2.0.1/a.go', 'example.org/mq/v2', 'v2.0.1'],
  ['example.org/mq.Get', '/src/vendor/example.org/mq/a.go', 'example.org/mq', undefined],
  ['get', '/app/node_modules/a/node_modules/@scope/mq/a.js', '@scope/mq', undefined],
  ['get', '/app/node_modules/.pnpm/@scope+mq@1.4.0_ws@8.1.0/node_modules/@scope/mq/a.js', '@scope/mq', '1.4.0'],
  ['get', '/app/.yarn/cache/@scope-mq-npm-1.4.0-0a1b2c3d4e-5f6a.zip/node_modules/@scope/mq/a.js', '@scope/mq', '1.4.0'],
])('%s in %s belongs to %s %s', (name, file, library, version) => {
  expect(describeFrame({ function: name, file }).library).toEqual({ name: library, version });
});

test('two callers that share a leak are both named', () => {
  const { callSite, details } = findingOf(
    leakingAt(...['buy', 'sell'].map((name) => `main.remember|a.go main.audit|a.go main.${name}|a.go ${SERVER}`)),
  );
  expect(callSite.function).toBe('main.remember');
  expect(details.join('\n')).toContain('It leaks when called from main.buy (a.go) and main.sell (a.go).');
});

test('a caller that is sometimes inlined is not a second one', () => {
  const stacks = ['remember|a.js audit|a.js buy|a.js', 'remember|a.js buy|a.js'];
  expect(findingOf(leakingAt(...stacks)).callers).toBeUndefined();
});

test('addresses are blamed above their shared allocator, with how to get names', () => {
  const heap = (hours) => ({ 'shop+0x10 shop+0x20 shop+0x90': 60 * hours, 'shop+0x10 shop+0x30 shop+0x90': 40 });
  const { callSite, details } = findingOf(historyOfHeaps([{ heap }]));
  expect(callSite.function).toBe('shop+0x20');
  expect(details.join('\n')).toContain('pprof -proto');
});

test('growth that inlining moves to the caller keeps its id, and has no onset', () => {
  const heap = (hours) => ({
    'remember|a.js handle|a.js': 300 * Math.min(hours, 1),
    'handle|a.js': 300 * Math.max(hours - 1, 0),
  });
  const findings = [0.9, 1.2, 2, 4].map((hours) => findingOf(historyOfHeaps([{ heap }], hours)));
  expect(findings.map(({ id, since }) => [id, since.onset])).toEqual(findings.map(() => [findings[0].id, undefined]));
});
