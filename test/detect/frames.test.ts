import { expect, test } from 'vitest';
import { describeFrame } from '../../core/runtimes/runtimes.ts';

test.each([
  ['example.com/a.(*Cache[go.shape.struct { X []int }]).Get', 'example.com/a.(*Cache).Get'],
  ['main.serve.func2.1', 'main.serve.func'],
  ['main.serve.gowrap1', 'main.serve.func'],
  ['main.walk-range1', 'main.walk'],
  ['main.(*Server).handle-fm', 'main.(*Server).handle'],
  ['(anonymous:L#12:C#7)', '(anonymous)'],
  ['/app/server.js:handle:42', '/app/server.js:handle'],
])('%s is known as %s', (name, normalised) => expect(describeFrame({ function: name }).name).toBe(normalised));

test.each([
  ['runtime.gopark', 'runtime/proc.go', 'runtime'],
  ['internal/poll.(*FD).Read', undefined, 'runtime'],
  ['net/http.(*conn).serve', '/usr/local/go/src/net/http/server.go', 'standard'],
  ['slices.Clone[go.shape.[]example.com/a.T]', 'slices/slices.go', 'standard'],
  ['k8s.io/apimachinery/pkg/runtime.Decode', 'k8s.io/apimachinery@v0.29.0/pkg/runtime/codec.go', 'dependency'],
  ['google.golang.org/grpc.recv', '/src/vendor/google.golang.org/grpc/rpc_util.go', 'dependency'],
  ['go.uber.org/zap.New', '/src/zap/logger.go', 'own'],
  ['shop/internal/cart.Add', '/src/internal/cart/cart.go', 'own'],
  ['main.main', '/root/go/pkg/mod/example.com/tool@v1.0.0/main.go', 'own'],
  ['(external)', undefined, 'runtime'],
  ['remember', undefined, 'own'],
  ['libc.so.6+0x1f20', undefined, 'standard'],
  ['libssl.so.3+0x1f20', undefined, 'dependency'],
  ['emit', 'node:events', 'standard'],
  ['handle', '/app/node_modules/express/lib/router/layer.js', 'dependency'],
  ['handle', '/app/server.js', 'own'],
])('%s in %s is %s code', (name, file, origin) => expect(describeFrame({ function: name, file }).origin).toBe(origin));

test('a package is an import path in Go, and a file elsewhere', () => {
  expect(describeFrame({ function: 'example.com/a/b.(*T[example.com/c.D]).Do', file: 'b.go' }).package).toBe(
    'example.com/a/b',
  );
  expect(describeFrame({ function: 'handle', file: '/app/server.js' }).package).toBe('/app/server.js');
});
