import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { ROOT, scratchFolder } from '../support/processes.ts';

export const REGISTER = join(ROOT, 'dist/register.mjs');

/** test/programs/register as it would be shipped: minified, with a map, beside a copy of the preload. */
export function buildShop(options = {}) {
  const cwd = scratchFolder();
  cpSync(join(ROOT, 'test/programs/register'), cwd, { recursive: true });
  cpSync(REGISTER, join(cwd, 'tidemark.mjs'));
  writeFileSync(join(cwd, 'package.json'), '{"name":"shop","version":"1.4.0"}');
  const bundle = { entryPoints: ['src/server.ts'], outfile: 'dist/server.js', bundle: true, platform: 'node' };
  buildSync({ ...bundle, absWorkingDir: cwd, minify: true, sourcemap: true, ...options });
  return cwd;
}
