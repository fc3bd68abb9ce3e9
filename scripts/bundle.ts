import { cpSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { BuildOptions } from 'esbuild';

/** Bundled code starts several times faster, and fixes its libraries' versions, some of whose later ones drop Node 20. */
export const NODE_BUNDLE = {
  bundle: true,
  // Inlines constants across modules, which the parsers' inner loops gain by.
  minifySyntax: true,
  // Node 20 gives each result of `{ ...a, b }` a hidden class of its own, which slows all code that reads one.
  supported: { 'object-rest-spread': false },
  format: 'esm',
  platform: 'node',
  target: 'node20',
  banner: {
    js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
  },
  logLevel: 'warning',
} satisfies BuildOptions;

/** Puts the API reference's page beside a bundle of the API, where api/reference.ts looks for it. */
export function copyReferenceFiles(bundleFolder: string): void {
  const plugin = dirname(createRequire(import.meta.url).resolve('@fastify/swagger-ui'));
  cpSync(join(plugin, 'static'), join(bundleFolder, 'reference'), { recursive: true });
}
