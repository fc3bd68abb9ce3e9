// A JFR chunk describes its own types, as a tree of elements whose names and attributes are in a table of strings.
import { type Cursor, damaged, tooLarge } from './cursor.ts';

/** JDK 25 writes some 6,000 elements, five deep. */
const MOST_ELEMENTS = 200_000;
const DEEPEST_ELEMENT = 16;

export type Layout = 'varint' | 'byte' | 'float' | 'double' | 'string' | 'struct';

export interface JfrType {
  id: number;
  name: string;
  layout: Layout;
  fields: Field[];
  indexes: Map<string, number>;
}

export interface Field {
  type: JfrType;
  /** The field holds a key into the pool of its type. */
  isPooled: boolean;
  isList: boolean;
}

const LAYOUTS = new Map<string, Layout>([
  ['boolean', 'byte'],
  ['byte', 'byte'],
  ['char', 'varint'],
  ['short', 'varint'],
  ['int', 'varint'],
  ['long', 'varint'],
  ['float', 'float'],
  ['double', 'double'],
  ['java.lang.String', 'string'],
]);

interface Element {
  tag: string;
  attributes: Map<string, string>;
  children: Element[];
}

function readTree(cursor: Cursor): Element {
  const count = cursor.count();
  if (count > MOST_ELEMENTS) throw tooLarge('names in its metadata', MOST_ELEMENTS);
  const strings = Array.from({ length: count }, () => String(cursor.string()));
  const string = (): string => strings[cursor.varint()] ?? '';
  let elements = 0;
  const element = (depth: number): Element => {
    if (depth > DEEPEST_ELEMENT) throw tooLarge('levels in its metadata', DEEPEST_ELEMENT);
    if (++elements > MOST_ELEMENTS) throw tooLarge('elements in its metadata', MOST_ELEMENTS);
    const read: Element = { tag: string(), attributes: new Map(), children: [] };
    for (let left = cursor.count(); left > 0; left--) read.attributes.set(string(), string());
    for (let left = cursor.count(); left > 0; left--) read.children.push(element(depth + 1));
    return read;
  };
  return element(0);
}

/** By id. The cursor stands at the table of strings. */
export function readTypes(cursor: Cursor): Map<number, JfrType> {
  const classes = readTree(cursor)
    .children.flatMap(({ children }) => children)
    .filter(({ tag }) => tag === 'class');
  const types = classes.map(({ attributes }): JfrType => {
    const name = attributes.get('name') ?? '';
    const layout = LAYOUTS.get(name) ?? 'struct';
    return { id: Number(attributes.get('id')), name, layout, fields: [], indexes: new Map() };
  });
  const byId = new Map(types.map((type) => [type.id, type]));
  for (const [index, { fields, indexes }] of types.entries()) {
    for (const { attributes } of classes[index].children.filter(({ tag }) => tag === 'field')) {
      const type = byId.get(Number(attributes.get('class')));
      if (!type) throw damaged('a field has a type that is not described');
      indexes.set(attributes.get('name') ?? '', fields.length);
      fields.push({ type, isPooled: attributes.get('constantPool') === 'true', isList: attributes.has('dimension') });
    }
  }
  return byId;
}
