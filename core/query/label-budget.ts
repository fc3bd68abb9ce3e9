import { hash } from 'node:crypto';
import { Refusal } from '../errors.ts';
import { MIB } from '../limits.ts';
import type { Source } from '../source.ts';
import { QUERY_LIMITS } from './limits.ts';

/** What an object with a few fields and its entry in a map take. */
const RECORD_BYTES = 128;

/** Counts what one query holds for each source, which the number of profiles says nothing of. */
export class LabelBudget {
  private spentBytes = 0;
  private readonly sources = new Map<string, Source>();

  /** For one record with so many characters. */
  spend(characters: number): void {
    this.spentBytes += characters + RECORD_BYTES;
    if (this.spentBytes <= QUERY_LIMITS.labelBytes) return;
    const cause = `The selection has more instances and labels than the limit of ${QUERY_LIMITS.labelBytes / MIB} MiB for one query.`;
    throw new Refusal('invalid', `${cause} Shorten the range, or name an instance or a label.`);
  }

  /** Each block has its own copy of a source, and the query keeps the first. */
  shared(source: Source): Source {
    const key = JSON.stringify(source);
    const digest = key.length > RECORD_BYTES ? hash('sha256', key, 'base64') : key;
    const known = this.sources.get(digest);
    this.spend(known ? 0 : key.length);
    if (!known) this.sources.set(digest, source);
    return known ?? source;
  }
}
