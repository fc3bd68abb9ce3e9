// Real CPython with two forked workers, of which at most one leaks.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderOf } from '../support/files.ts';
import { findTool, freePort, ROOT, run } from '../support/processes.ts';
import { leakingLineOf, outcomesOf, recipeIn } from '../support/recipes.ts';

const HAS_CLIENTS = findTool('protocols-orders', 'bash .ci/install/40-protocols.sh');
const LEDGER = join(ROOT, 'test/programs/python/ledger.py');
const LINE = leakingLineOf(LEDGER);
const LIMIT = '150Mi';

const PROFILERS = {
  tracemalloc: (workload) =>
    recipeIn('python.md', { 'sleep(60)': 'sleep(1)', '2Gi': LIMIT, 'workload=ledger': `workload=${workload}` }),
  ddtrace: (workload) => `import os
os.environ.update(DD_TRACE_AGENT_URL=os.environ["TIDEMARK_URL"], DD_SERVICE="${workload}", DD_PROFILING_UPLOAD_INTERVAL="1",
    DD_TAGS="pod:ledger-0,memory_limit:${LIMIT}", DD_INSTRUMENTATION_TELEMETRY_ENABLED="false",
    DD_REMOTE_CONFIGURATION_ENABLED="false", DD_CRASHTRACKING_ENABLED="false")
import ddtrace.profiling.auto`,
  pyroscope: (workload) => `import os, pyroscope
os.register_at_fork(after_in_child=lambda: pyroscope.configure(
    application_name="${workload}", server_address=os.environ["TIDEMARK_URL"], upload_interval=1, mem_enabled=True,
    tags={"instance": f"ledger-0-{os.getpid()}", "memory_limit": "${LIMIT}"}))`,
};

async function runLedger(url, workload) {
  const [profiler, mode] = workload.split('-');
  const folder = folderOf({ 'heap_report.py': PROFILERS[profiler](workload) });
  const env = { TIDEMARK_URL: url, PYTHONPATH: `${folder}:${join(ROOT, '.tools/protocols/python')}` };
  const { code, stderr } = await run('python3', [LEDGER, mode, '1000', '0.025', 'heap_report', '2'], { env });
  expect(code, stderr).toBe(0);
}

test.skipIf(!HAS_CLIENTS)(
  'under each profiler a leak is reported at its line, once, and a healthy twin is not',
  async () => {
    const workloads = Object.keys(PROFILERS).flatMap((profiler) => [`${profiler}-leak`, `${profiler}-healthy`]);
    const outcomes = await outcomesOf(workloads, runLedger);
    for (const profiler of Object.keys(PROFILERS)) {
      const callSite = { function: profiler === 'tracemalloc' ? `${LEDGER}:${LINE}` : 'open_session', line: LINE };
      expect.soft(outcomes[`${profiler}-leak`], profiler).toMatchObject({
        leaks: [{ callSite, instances: [{}] }],
        messages: [expect.stringContaining(`ledger.py:${LINE}`)],
      });
      expect.soft(outcomes[`${profiler}-healthy`], profiler).toEqual({ leaks: [], messages: [] });
    }
  },
);

test('the recipe with no SDK needs no setting, and warns once of a service that is away', async () => {
  const recipe = recipeIn('python.md', { 'sleep(60)': 'sleep(0.01)', ':4040': `:${await freePort()}` });
  const program = `import os, threading, urllib.request as http
os.environ.pop("TIDEMARK_URL", None)
tries, urlopen = threading.Semaphore(0), http.urlopen
http.urlopen = lambda *args, **options: tries.release() or urlopen(*args, **options)
import heap_report
for _ in range(3): tries.acquire()`;
  const { code, stderr } = await run('python3', ['-c', program], { cwd: folderOf({ 'heap_report.py': recipe }) });
  expect(code, stderr).toBe(0);
  expect(stderr.match(/Warning: tidemark: a report was lost: .*refused/g)).toHaveLength(1);
});
