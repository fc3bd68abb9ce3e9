import { flushMsOf, type Settings } from '../../core/settings/settings.ts';
import { isBackfill, type Upload } from '../../core/upload/upload.ts';
import { sizeOf } from '../../storage/inbox-writer.ts';
import { roundSizesOf } from '../../workers/common/rounds.ts';

/** Fewer old profiles than this are an agent with a slow clock, not someone waiting for an answer. */
const BURST_UPLOADS = 8;

/**
 * Rounds run on a timer, since each has a price. This asks for one early where waiting gains nothing: after a quiet
 * spell, when a whole round is pending, and when a burst of old profiles has ended.
 */
export function wakeWhenWorthwhile(
  wake: () => void,
  settings: Settings,
  { burstGapMs, longestWaitMs }: { burstGapMs: number; longestWaitMs: number },
): (uploads: Upload[]) => void {
  const flushMs = flushMsOf(settings);
  const { roundBytes } = roundSizesOf(settings);
  let lastUploadMs = Number.NEGATIVE_INFINITY;
  let pendingBytes = 0;
  let burstUploads = 0;
  const burstEnd = setTimeout(() => {
    if (burstUploads >= BURST_UPLOADS) wake();
    burstUploads = 0;
  }, burstGapMs).unref();
  let flushNumber = 0;
  return (uploads) => {
    const nowMs = Date.now();
    if (Math.floor(nowMs / longestWaitMs) !== flushNumber) pendingBytes = 0;
    flushNumber = Math.floor(nowMs / longestWaitMs);
    for (const upload of uploads) {
      pendingBytes += sizeOf(upload);
      if (!isBackfill(upload)) continue;
      burstUploads += upload.parts.length;
      burstEnd.refresh();
    }
    if (pendingBytes >= roundBytes || nowMs - lastUploadMs > flushMs) {
      pendingBytes = 0;
      wake();
    }
    lastUploadMs = nowMs;
  };
}
