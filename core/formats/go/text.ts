import { SymbolBuilder } from '../../symbols.ts';
import type { Content } from '../content.ts';
import type { Format } from '../format.ts';
import { ProfileBuilder } from '../profile-builder.ts';
import { Dump } from './dump.ts';
import { excerptOf, type Reading } from './excerpt.ts';
import { isHeapText, readCounts, readHeap } from './records.ts';
import { readTraceback } from './traceback.ts';

/** Finding a dump in a log costs as much as reading it, so what `matches` found is kept for the one read that follows. */
const found = new WeakMap<Content, Dump>();

function read(content: Content, symbols: SymbolBuilder): Reading & { flaw?: string } {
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

  // Every route reads the header before it takes a file, so this keeps excerpts out of all series.
  readHeader(content) {
    const symbols = new SymbolBuilder();
    const { flaw, ...reading } = read(content, symbols);
    if (flaw) throw excerptOf(flaw, reading, symbols);
    return reading.profile;
  },

  read: (content, symbols) => read(content, symbols).profile,
};
