import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LONGEST_HOLD_MS } from '../../cli/service/round-timer.ts';
import { PRELOAD_VARIABLES } from '../../core/settings/preload.ts';
import { flushMsOf, publicUrlOf, readSettings, SETTINGS, VARIABLES } from '../../core/settings/settings.ts';
import { DEFAULT_RETENTION_DAYS } from '../../storage/retention.ts';
import { rowsOf } from './pages.ts';

/** For each variable, the values that its cell "Default" has in backticks. */
const ROWS = rowsOf('docs/settings.md')
  .filter(([name]) => name.startsWith('`TIDEMARK_'))
  .map(([name, fallback]) => [name.replaceAll('`', ''), fallback.match(/(?<=`)[^` ]+(?=`)/g) ?? []]);

const UNSET = readSettings({});

/** The defaults that are worked out later, from other settings or from the store. */
const DERIVED = {
  TIDEMARK_PUBLIC_URL: [publicUrlOf(UNSET)],
  TIDEMARK_FLUSH_SECONDS: [flushMsOf(UNSET), LONGEST_HOLD_MS, flushMsOf({ ...UNSET, store: 's3://bucket' })].map((ms) =>
    String(ms / 1000),
  ),
  TIDEMARK_RETENTION_DAYS: [String(DEFAULT_RETENTION_DAYS)],
};

test('the manual lists each variable once, and no other', () => {
  expect(ROWS.map(([name]) => name).sort()).toEqual([...VARIABLES, ...PRELOAD_VARIABLES].sort());
});

test.for(VARIABLES)('the manual gives the default of %s', (variable) => {
  const [, documented] = ROWS.find(([name]) => name === variable);
  if (variable in DERIVED) return expect(documented).toEqual(DERIVED[variable]);
  const key = Object.keys(SETTINGS).find((name) => SETTINGS[name].variable === variable);
  const { read } = SETTINGS[key];
  expect(documented.map(read)).toEqual(UNSET[key] === undefined ? [] : [UNSET[key]]);
});

test('the list of the preload has the variables that its source reads', () => {
  const source = readdirSync('register').map((file) => readFileSync(`register/${file}`, 'utf8'));
  const own = new Set(
    source
      .join()
      .match(/TIDEMARK_[A-Z_]+/g)
      .filter((name) => !VARIABLES.includes(name)),
  );
  expect([...own].sort()).toEqual([...PRELOAD_VARIABLES].sort());
});
