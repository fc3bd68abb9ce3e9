import type { SymbolBuilder } from '../../symbols.ts';
import type { Content } from '../content.ts';
import { type Reading, refusingExcerpts } from '../excerpt.ts';
import type { Format } from '../format.ts';
import { ProfileBuilder } from '../profile-builder.ts';
import { Dump } from './dump.ts';
import { isHeapText, readCounts, readHeap } from './records.ts';
import { readTraceback } from './traceback.ts';

/** Finding a dump in a log costs as much as reading it, so what `matches` found is kept for the one read that follows. */
const found = new WeakMap<Content, Dump>();

function read(content: Content, symbols: SymbolBuilder): Reading {
  const dump = found.get(content) ?? (Dump.find(content.text) as Dump);
  found.delete(content);
  const reader = isHeapText(dump) ? readHeap : /^goroutine \d/.test(dump.header) ? readTraceback : readCounts;
  return { ...reader(dump, new ProfileBuilder(symbols)), flaw: dump.flaw };
}

export const goText: Format = {
  name: 'go-text',
  title: "Go's heap or goroutine text",

  matches(content) {
    const dump = Dump.find(content.text);
    if (dump) found.set(content, dump);
    return dump !== undefined;
  },

  ...refusingExcerpts(read),
};
