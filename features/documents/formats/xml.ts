import { SaxesParser } from 'saxes';
import { decodeText } from '../../../platform/text/decode-text.ts';

export type Attributes = Record<string, string | undefined>;

/** Elements are named without their prefix, which differs from one program to the next. */
export interface Visitor {
  open?(name: string, attributes: Attributes, parent: string | undefined): void;
  /** `text` is that of an element without children. `end` is the offset after the element, in the XML as text. */
  close?(name: string, text: string, parent: string | undefined, end: number): void;
}

/** Builds no tree and expands no declared entity. Throws where the XML is not well-formed. */
export function visitXml(xml: Buffer | string, { open, close }: Visitor): void {
  const parser = new SaxesParser();
  const path: string[] = [];
  let text = '';
  const append = (more: string) => {
    text += more;
  };
  parser.on('opentag', (tag) => {
    const name = tag.name.slice(tag.name.indexOf(':') + 1);
    open?.(name, tag.attributes, path.at(-1));
    path.push(name);
    text = '';
  });
  parser.on('text', append);
  parser.on('cdata', append);
  parser.on('closetag', () => {
    const name = path.pop() ?? '';
    close?.(name, text, path.at(-1), parser.position);
  });
  parser.write(typeof xml === 'string' ? xml : decodeText(xml).text).close();
}
