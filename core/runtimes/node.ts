import type { Frame } from '../symbols.ts';
import { MINUTE_MS } from '../time.ts';
import type { FunctionFacts, LanguageRuntime, Origin } from './language-runtime.ts';
import { type Pattern, SUBSCRIPTION } from './pattern.ts';

/** Node's profilers name an anonymous function by its position. */
const POSITION = /:L#\d+(:C#\d+)?|:(?<!:\d+:)\d+(:\d+)*(?=\)?$)/g;
const CONTAINER_FRAME = /^(_addListener node:events|setInterval node:timers|setTimeout node:timers)$/;

function originOf({ function: name, file }: Frame): Origin {
  // V8 gives built-ins and its own bookkeeping no file.
  if (!file) return name.startsWith('(') ? 'runtime' : 'standard';
  if (/^(node:|internal\/)/.test(file)) return 'standard';
  return /@v\d|(^|\/)(vendor|node_modules|site-packages)\//.test(file) ? 'dependency' : 'own';
}

const MODULES = 'node_modules/';

function libraryOf(file: string): string | undefined {
  if (!file.includes(MODULES)) return undefined;
  const [first, second] = file.slice(file.lastIndexOf(MODULES) + MODULES.length).split('/');
  return first.startsWith('@') ? `${first}/${second}` : first;
}

function describe(frame: Frame): FunctionFacts {
  const { file = '' } = frame;
  const bareName = frame.function.replace(POSITION, '');
  // Bare names repeat from file to file.
  const name = file ? `${bareName} ${file.slice(file.lastIndexOf('/') + 1)}` : bareName;
  return {
    name,
    origin: originOf(frame),
    package: libraryOf(file) ?? file,
    isEntry: bareName === 'main' && file !== '',
    isHelper: file === '',
    addsToContainer: CONTAINER_FRAME.test(name),
  };
}

const NODE_LISTENER = /^(?=.*\bnode:events\b).*\b(_?addListener|_onceWrap|once)\b/m;
const NODE_TIMER = /^(?=.*\bnode:(internal\/)?timers\b).*\b(setInterval|setTimeout|Timeout)\b/m;

const PATTERNS: Pattern[] = [
  {
    pattern: 'node-listener',
    leaks: 'event listeners',
    cause: 'a listener that is added to a long-lived emitter and never removed',
    heap: NODE_LISTENER,
    holder: NODE_LISTENER,
  },
  {
    pattern: 'node-timer',
    leaks: 'timers',
    cause: 'a setInterval or a long setTimeout that is never cleared',
    heap: NODE_TIMER,
    holder: NODE_TIMER,
  },
  SUBSCRIPTION,
];

export const node: LanguageRuntime = {
  name: 'Node',
  recognises: () => true,
  describe,
  samplePeriodBytes: 512 * 1024,
  // The sampler counts an object until a full collection finds it dead.
  samplesGarbage: true,
  garbageMs: 15 * MINUTE_MS,
  headroom: { usual: 2, least: 1.1 },
  taskBytes: 0,
  hasHeapLimit: true,
  hasExactStacks: false,
  unseen: 'Buffers or the memory of native modules',
  patterns: PATTERNS,
};
