import { packTar } from 'modern-tar';
import pMap from 'p-map';
import type { Static } from 'typebox';
import type { UploadReply } from '../../api/uploads/archive.ts';
import { someOf } from '../../core/model/phrases.ts';
import { call, sleep } from '../api.ts';
import { counted } from '../format.ts';
import { type Query, withQuery } from '../route.ts';

const AT_ONCE = { concurrency: 6 };
const POLL_MS = 500;
/** Under what Lambda takes in one request. */
const PARCEL_BYTES = 4_000_000;
/** The most that a tar adds to a file: headers with a long name, and padding. */
const ENTRY_BYTES = 2048;
const ARCHIVE_NAME = /\.(zip|tar|tgz|tar\.\w+)$/i;

export interface Outcome {
  stored: number;
  refused: { file: string; reason: string }[];
}

function parcelsOf(files: File[]): File[][] {
  const parcels: File[][] = [];
  let roomBytes = 0;
  for (const file of files) {
    if (file.size + ENTRY_BYTES > roomBytes) {
      parcels.push([]);
      roomBytes = PARCEL_BYTES;
    }
    parcels[parcels.length - 1].push(file);
    roomBytes -= file.size + ENTRY_BYTES;
  }
  return parcels;
}

/** A file that is posted bare loses its name and its modification time, which are all that date a text dump. */
async function tarOf(files: File[], refused: Outcome['refused']): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const entries = [];
  for (const file of files) {
    const { name, size, lastModified } = file;
    const body = await file.arrayBuffer().catch(() => undefined);
    if (body) entries.push({ header: { name, size, mtime: new Date(lastModified) }, body });
    else refused.push({ file: name, reason: 'It cannot be read. If it is a folder, zip it first.' });
  }
  return entries.length > 0 ? (packTar(entries) as Promise<Uint8Array<ArrayBuffer>>) : undefined;
}

/** The reason that the upload was set aside, or nothing once it can be queried. */
async function fateOf(id: string): Promise<string | undefined> {
  for (; ; await sleep(POLL_MS)) {
    const { status, reason } = await call<{ status: string; reason?: string }>(`v1/uploads/${id}`);
    if (status !== 'pending') return reason;
  }
}

/** Resolves once each file can be queried or has been refused. */
export async function send(files: File[], query: Query, report: (progress: string) => void): Promise<Outcome> {
  const taken: { id: string; file: string }[] = [];
  const outcome: Outcome = { stored: 0, refused: [] };
  // Packing it would use up a level of nesting. Several are packed, so that their names tell their instances apart.
  const isLoneArchive = files.length === 1 && ARCHIVE_NAME.test(files[0].name);
  let sent = 0;
  async function post(parcel: File[]): Promise<void> {
    sent += parcel.length;
    report(`Sending ${sent} of ${counted(files.length, 'file')}…`);
    try {
      const body = isLoneArchive ? parcel[0] : await tarOf(parcel, outcome.refused);
      if (!body) return;
      const reply = await call<Static<typeof UploadReply>>(withQuery('v1/profiles', query), { method: 'POST', body });
      taken.push(...(reply.profiles ?? [{ id: reply.id, file: parcel[0].name }]));
      outcome.refused.push(...(reply.skipped ?? []));
    } catch (error) {
      outcome.refused.push({ file: someOf(parcel.map(({ name }) => name)), reason: (error as Error).message });
    }
  }
  async function follow({ id, file }: (typeof taken)[number]): Promise<void> {
    const reason = await fateOf(id);
    if (reason === undefined) outcome.stored++;
    else outcome.refused.push({ file, reason });
  }
  await pMap(parcelsOf(files), post, AT_ONCE);
  report(`Received ${counted(taken.length, 'profile')}. Waiting for them to be stored…`);
  await pMap(taken, follow, AT_ONCE);
  return outcome;
}
