import type { Frame } from '../symbols.ts';
import { go } from './go.ts';
import type { FunctionFacts, LanguageRuntime } from './language-runtime.ts';
import { node } from './node.ts';

/** A frame belongs to the first that recognises it. The last takes any. */
export const RUNTIMES: LanguageRuntime[] = [go, node];

export const runtimeOf = (frame: Frame): LanguageRuntime =>
  RUNTIMES.find((runtime) => runtime.recognises(frame)) ?? RUNTIMES[RUNTIMES.length - 1];

export const describeFrame = (frame: Frame): FunctionFacts => runtimeOf(frame).describe(frame);
