import { SaxesParser } from 'saxes';
import { decodeText } from '../../../platform/text/decode-text.ts';

export type Attributes = Record<string, string | undefined>;

/** Elements are named without their prefix, which differs from one program to the next. */
export interface Visitor {
  open?(name: string, attributes: Attributes, parent: string | undefined): void;
  /** `text` is that of an element without children. */
  close?(name: string, text: string, parent: string | undefined): void;
}

/** Builds no tree and expands no declared entity. Throws where the XML is not well-formed. */
export function visitXml(xml: Buffer, { open, close }: Visitor): void {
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
    close?.(name, text, path.at(-1));
  });
  parser.write(decodeText(xml).text).close();
}
