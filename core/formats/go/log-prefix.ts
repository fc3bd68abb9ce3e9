// A log puts the same words before each line of one process, apart from the time. So the words before a dump's first
// line say what to strip from the others, and which lines came from elsewhere, whatever wrote the log.

const CALENDAR_WORD = /^(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)$/;
/** The container runtime tags a line F, or P for a piece that the next line continues. */
const CRI_TAG = /(^|\s)std(out|err) [FP] $/;

const literally = (text: string): string => text.replace(/[^\w]/g, '\\$&');

function patternOf(word: string): string {
  if (CALENDAR_WORD.test(word)) return '\\w{3}';
  const isTime = /\d:\d\d/.test(word) || !/[a-z]/i.test(word);
  if (!isTime) return literally(word);
  const pieces = word.split(/\d[\d.]*/);
  return pieces.map(literally).join('\\d[\\d.]*');
}

/** Matches the prefix on any line of the same source. Its one group is set on a line that the next continues. */
export function prefixPattern(prefix: string): RegExp {
  const words = prefix.trim().split(/\s+/).map(patternOf);
  if (CRI_TAG.test(prefix)) words[words.length - 1] = '(?:F|(P))';
  return new RegExp(`^\\s*${words.join('\\s+')}${/\s$/.test(prefix) ? '(?:\\s|$)' : ''}`);
}
