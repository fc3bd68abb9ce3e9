const REASON_LENGTH = 500;

/** A sender's text as one short line. It is a copy, since a slice would keep the whole text in memory. */
export const shownText = (text: string, length = REASON_LENGTH): string =>
  Buffer.from(text.slice(0, length))
    .toString()
    .replace(/\p{Cc}/gu, '\uFFFD');
