import { useState } from 'preact/hooks';
import { someOf } from '../../core/model/phrases.ts';
import { memoryLimitBytesOf } from '../../core/settings/setting.ts';
import { counted } from '../format.ts';
import { useAction, useApi } from '../hooks.ts';
import { Notice } from '../parts/states.tsx';
import type { WorkloadsReply } from '../replies.ts';
import { useTitle, workloadLink } from '../route.ts';
import { type Outcome, send } from '../upload/send.ts';

function limitOf(text: string): number | undefined {
  try {
    return text ? memoryLimitBytesOf(text) : undefined;
  } catch (error) {
    throw new Error(`The memory limit ${(error as Error).message}.`);
  }
}

interface Props {
  parameters: URLSearchParams;
  files: File[];
  setFiles(files: File[]): void;
}

export function UploadView({ parameters, files, setFiles }: Props) {
  useTitle('Upload');
  const known = useApi<WorkloadsReply>('v1/workloads');
  const { run, isBusy, error } = useAction();
  const [progress, setProgress] = useState('');
  const [result, setResult] = useState<Outcome & { workload: string }>();

  async function upload(form: HTMLFormElement): Promise<void> {
    const fields = new FormData(form);
    const [workload, instance, version, limit] = ['workload', 'instance', 'version', 'limit'].map((name) =>
      String(fields.get(name)).trim(),
    );
    setResult(undefined);
    const query = { workload, instance, label: version && `version=${version}`, memoryLimitBytes: limitOf(limit) };
    const outcome = await send(files, query, setProgress);
    setResult({ ...outcome, workload });
    if (outcome.stored > 0) setFiles([]);
  }

  return (
    <form
      class="card rows narrow"
      onSubmit={(event) => {
        event.preventDefault();
        run(() => upload(event.currentTarget));
      }}
    >
      <h1>Upload profiles</h1>
      <label class="drop-zone">
        <input type="file" multiple onChange={({ currentTarget }) => setFiles([...(currentTarget.files ?? [])])} />
        <strong>{files.length > 0 ? counted(files.length, 'file') : 'Drop files here, or choose them'}</strong>
        <span class="quiet">
          {files.length > 0
            ? someOf(files.map(({ name }) => name))
            : 'pprof, goroutine dumps, V8 profiles, or a zip or tar of them'}
        </span>
      </label>
      <div class="toolbar">
        <label class="field">
          <span>Workload</span>
          <input name="workload" list="workloads" required defaultValue={parameters.get('workload') ?? ''} />
        </label>
        <label class="field">
          <span>Instance (optional)</span>
          <input name="instance" />
        </label>
        <label class="field">
          <span>Version (optional)</span>
          <input name="version" />
        </label>
        <label class="field">
          <span>Memory limit (optional)</span>
          <input name="limit" placeholder="512Mi" />
        </label>
      </div>
      <datalist id="workloads">
        {known.data?.workloads.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <button type="submit" class="primary" disabled={isBusy || files.length === 0}>
        Upload
      </button>
      <div class="rows" role="status">
        {isBusy && <p>{progress}</p>}
        {result && result.stored > 0 && (
          <Notice>
            <span>
              Stored {counted(result.stored, 'profile')}.{' '}
              <a href={workloadLink(result.workload, { from: 0 })}>Open {result.workload}</a>
            </span>
          </Notice>
        )}
      </div>
      {error && <Notice tone="error">{error}</Notice>}
      {result?.refused.map(({ file, reason }) => (
        <Notice key={file} tone="warning">
          <span>
            <code>{file}</code> was not stored. {reason}
          </span>
        </Notice>
      ))}
    </form>
  );
}
