import { expect, test } from 'vitest';
import { stackOfFrames } from '../../core/detect/stacks.ts';
import { patternOf } from '../../core/diagnose/cause.ts';

/** Leaf first; `@` gives a frame its file. */
const STACKS = [
  ['grpc-stream', 'goroutine', 'runtime.selectgo google.golang.org/grpc.newClientStreamWithParams.func4'],
  ['grpc-connection', 'goroutine', 'google.golang.org/grpc/internal/grpcsync.(*CallbackSerializer).run'],
  ['database-rows', 'goroutine', 'runtime.selectgo database/sql.(*Rows).awaitDone'],
  ['database-pool', 'goroutine', 'runtime.selectgo database/sql.(*DB).connectionOpener'],
  ['ticker', 'inuse_space', 'time.NewTicker main.poll'],
  ['timer', 'inuse_space', 'time.NewTimer time.After main.poll'],
  ['context', 'inuse_space', 'context.(*cancelCtx).propagateCancel context.WithDeadlineCause main.handle'],
  ['blocked-sender', 'goroutine', 'runtime.gopark runtime.chansend runtime.chansend1 main.ask.func1'],
  ['blocked-receiver', 'goroutine', 'runtime.gopark runtime.chanrecv runtime.chanrecv1 main.wait'],
  ['held-lock', 'goroutine', 'internal/sync.(*Mutex).lockSlow sync.(*Mutex).Lock main.handle'],
  ['work-queue', 'inuse_space', 'k8s.io/client-go/util/workqueue.(*Typed[go.shape.string]).Get main.work'],
  ['node-listener', 'inuse_space', '_addListener@node:events addListener@node:events subscribe@/app/feed.js'],
  ['node-timer', 'inuse_space', 'setInterval@node:timers watch@/app/feed.js'],
  ['subscription', 'inuse_space', 'toString@node:buffer subscribeToPrices@/app/feed.js handle@/app/web.js'],
  [undefined, 'inuse_space', 'Store.watchKey@/app/store.mjs'],
  ['subscription', 'inuse_space', 'example.com/app/bus.(*Bus).AddChangeListener main.handle'],
  [undefined, 'inuse_space', 'unsubscribe@/app/feed.js'],
  [undefined, 'inuse_space', 'remember@/app/cache.js subscribe@/app/feed.js'],
  [undefined, 'inuse_space', 'main.watchPods@app/main.go'],
  [undefined, 'inuse_space', 'main.Subscribe.func1@app/main.go'],
  [undefined, 'inuse_space', 'encoding/json.Unmarshal main.decodeOrder'],
  [undefined, 'inuse_space', 'remember@/app/cache.js listOnTimeout@node:internal/timers Timeout@node:internal/timers'],
  [undefined, 'goroutine', 'runtime.selectgo main.handle net/http.(*conn).serve'],
  ['unclosed', 'goroutine', 'runtime.chanrecv example.org/mq.(*Producer).run@vendor/example.org/mq/a.go'],
  ['blocked-receiver', 'goroutine', 'runtime.chanrecv example.org/mq.(*Queue).Wait@vendor/mq/a.go main.wait'],
  ['unclosed', 'inuse_space', 'Socket@node:net connect@node:net ask@/app/feed.js'],
  ['metric-labels', 'inuse_space', 'github.com/prometheus/client_golang/prometheus.newHistogram main.observe'],
  ['metric-labels', 'inuse_space', 'setValue@/app/node_modules/prom-client/lib/util.js count@/app/web.js'],
  ['no-eviction', 'inuse_space', 'example.com/app/users.(*Registry).Add main.handle'],
  ['no-eviction', 'inuse_space', 'set@/app/node_modules/visits/memory.js signIn@/app/web.js'],
  ['no-eviction', 'inuse_space', 'set remember@/app/web.js'],
  [undefined, 'inuse_space', 'reset@/app/store.js'],
  ['recompiled', 'inuse_space', 'regexp.compile regexp.MustCompile main.match'],
  ['kept-request', 'inuse_space', 'net/http.readRequest net/http.(*conn).serve'],
  ['socket-listener', 'inuse_space', '_addListener@node:events watch@/app/ask.js tickOnSocket@node:_http_client'],
];

function patternUnder(sampleType, text, objectBytes) {
  const frames = text.split(' ').map((frame) => ({ function: frame.split('@')[0], file: frame.split('@')[1] }));
  return patternOf([{ sampleType, stack: stackOfFrames(frames), growthPerHour: 1 }], undefined, objectBytes);
}

test.each(STACKS)('%s is the usual cause of %s under %s', (pattern, sampleType, text) => {
  expect(patternUnder(sampleType, text, 512)?.pattern).toBe(pattern);
});

test.each([
  [true, 'goroutine', 'runtime.gopark runtime.selectgo net/http.(*persistConn).readLoop'],
  [true, 'goroutine', 'net/http.(*persistConn).readLoop'],
  [false, 'goroutine', 'net.(*conn).Read bufio.(*Reader).Peek net/http.(*persistConn).readLoop'],
  [false, 'goroutine', 'runtime.selectgo net/http.(*persistConn).writeLoop'],
  [false, 'inuse_space', 'bufio.NewReaderSize net/http.(*Transport).dialConn'],
  [false, 'goroutine', 'runtime.selectgo database/sql.(*DB).connectionOpener'],
  [true, 'inuse_space', 'reflect.growslice encoding/json.Unmarshal main.list'],
  [false, 'inuse_space', 'image.NewNRGBA image/png.Decode main.thumbnail'],
  [true, 'inuse_space', 'k8s.io/client-go/util/workqueue.(*Type).Get main.work'],
  [false, 'inuse_space', 'k8s.io/client-go/util/workqueue.(*Type).Add main.enqueue'],
])('confirms a leak: %s, for %s under %s', (confirms, sampleType, text) => {
  expect(patternUnder(sampleType, text, 2 ** 21)?.isNoCache === true).toBe(confirms);
});
