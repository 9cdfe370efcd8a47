import { encodeXML } from 'entities';
import { decodeText } from '../../../platform/text/decode-text.ts';
import type { Parts } from './package.ts';
import { type Attributes, visitXml } from './xml.ts';

/** Ends a label, so that `1.` is not escaped as typed text would be, and stays a list's number. No text holds it. */
export const LABEL_END = '\ufdd0';

const WORD = 'http://schemas.openxmlformats.org/wordprocessingml/2006/main';
const LEVELS = 9;

/** The values of an element's children, by their names in the file. */
type Settings = Record<string, string | undefined>;

/** A list's definition, or one use of it that overrides some of its levels. */
interface List {
  settings: Settings;
  levels: Map<number, Settings>;
}

const attribute = (attributes: Attributes, name: string) =>
  Object.entries(attributes).find(([key]) => key === name || key.endsWith(`:${name}`))?.[1];

function readLists(xml: Buffer | undefined) {
  const lists = { abstractNum: new Map<string | undefined, List>(), num: new Map<string | undefined, List>() };
  let list: List | undefined;
  let level: Settings = {};
  const open = (name: string, attributes: Attributes, parent: string | undefined) => {
    if (name === 'abstractNum' || name === 'num') {
      list = { settings: {}, levels: new Map() };
      lists[name].set(attribute(attributes, `${name}Id`), list);
    } else if (list && (name === 'lvl' || name === 'lvlOverride')) {
      const depth = Number(attribute(attributes, 'ilvl') ?? 0);
      level = list.levels.get(depth) ?? {};
      list.levels.set(depth, level);
    } else if (list) {
      const settings = parent === 'abstractNum' || parent === 'num' ? list.settings : level;
      settings[name] = attribute(attributes, 'val') ?? 'true';
    }
  };
  if (xml) visitXml(xml, { open });
  return lists;
}

function readStyles(xml: Buffer | undefined) {
  const styles = new Map<string | undefined, Settings>();
  let style: Settings = {};
  const open = (name: string, attributes: Attributes) => {
    if (name !== 'style') style[name] ??= attribute(attributes, 'val');
    else {
      style = {};
      styles.set(attribute(attributes, 'styleId') ?? '', style);
    }
  };
  if (xml) visitXml(xml, { open });
  return styles;
}

const ROMAN = { M: 1000, CM: 900, D: 500, CD: 400, C: 100, XC: 90, L: 50, XL: 40, X: 10, IX: 9, V: 5, IV: 4, I: 1 };

function roman(count: number): string {
  const [sign, value] = Object.entries(ROMAN).find(([, value]) => value <= count) ?? [];
  return value ? sign + roman(count - value) : '';
}

function chinese(count: number): string {
  const digit = (value: number) => '〇一二三四五六七八九'.charAt(value);
  const [tens, ones] = [Math.floor(count / 10), count % 10];
  return `${tens > 1 ? digit(tens) : ''}${tens > 0 ? '十' : ''}${ones > 0 ? digit(ones) : ''}`;
}

/** After z come aa and bb. */
const letters = (count: number) => String.fromCharCode(65 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));

/** A format that is not known here is shown in digits. */
function numeral(count: number, format = ''): string {
  if (format === 'none' || format === 'bullet') return '';
  if (format === 'decimalZero') return String(count).padStart(2, '0');
  if (!(count >= 1 && count < 4000)) return String(count);
  if (/^(?:chinese|japanese|taiwanese)Counting/.test(format) && count < 100) return chinese(count);
  if (format.startsWith('decimalEnclosedCircle') && count <= 20) return String.fromCharCode(0x245f + count);
  const upper = format.endsWith('Roman') ? roman(count) : format.endsWith('Letter') ? letters(count) : String(count);
  return format.startsWith('lower') ? upper.toLowerCase() : upper;
}

/** Counts paragraphs in their order as Word does, and gives each one's label. */
function labeller(parts: Parts) {
  const [lists, styles] = [readLists(parts.get('word/numbering.xml')), readStyles(parts.get('word/styles.xml'))];
  const counters = new Map<List, (number | undefined)[]>();
  const restarted = new Set<Settings>();
  const definitionOf = (numId: string | undefined) =>
    lists.abstractNum.get(lists.num.get(numId)?.settings.abstractNumId);

  function inherited(styleId: string | undefined): Settings {
    for (let step = 0, id = styleId; id !== undefined && step < LEVELS; step++, id = styles.get(id)?.basedOn) {
      const style = styles.get(id);
      if (style?.numId !== undefined) return { ...style, ilvl: styles.get(styleId)?.ilvl ?? style.ilvl, id };
    }
    return {};
  }

  return (paragraph: Settings): string => {
    const style = inherited(paragraph.pStyle);
    const numId = paragraph.numId ?? style.numId;
    const linked = definitionOf(numId)?.settings.numStyleLink;
    const [use, definition] = [lists.num.get(numId), definitionOf(linked ? styles.get(linked)?.numId : numId)];
    if (!use || !definition) return '';
    const ofStyle = [...definition.levels].find(
      ([, { pStyle }]) => pStyle && [paragraph.pStyle, style.id].includes(pStyle),
    );
    const depth = Number(paragraph.ilvl ?? style.ilvl ?? ofStyle?.[0] ?? 0);
    if (!(depth >= 0 && depth < LEVELS)) return '';
    const levelAt = (at: number) => ({ ...definition.levels.get(at), ...use.levels.get(at) });
    const startOf = (at: number) => Number(levelAt(at).startOverride ?? levelAt(at).start ?? 0);

    // All uses of one definition count on together, unless one restarts a level when it first comes.
    const counts = counters.get(definition) ?? [];
    counters.set(definition, counts);
    const override = use.levels.get(depth);
    if (override?.startOverride !== undefined && !restarted.has(override)) {
      restarted.add(override);
      counts[depth] = undefined;
    }
    for (let at = 0; at < LEVELS; at++) {
      if (at < depth) counts[at] ??= startOf(at);
      else if (at === depth) counts[at] = (counts[at] ?? startOf(at) - 1) + 1;
      else if (depth < Number(levelAt(at).lvlRestart ?? at)) counts[at] = undefined;
    }

    const { numFmt, lvlText = '', isLgl } = levelAt(depth);
    if (numFmt === 'bullet') return '';
    return lvlText.slice(0, 100).replace(/%([1-9])/g, (_, place: string) => {
      const at = Number(place) - 1;
      return numeral(counts[at] ?? startOf(at), isLgl ? 'decimal' : levelAt(at).numFmt);
    });
  };
}

/** Word stores no numbers, only the rules that give them. This types each one before its paragraph's text. */
export function withLabels(document: Buffer, parts: Parts): string {
  const xml = decodeText(document).text.replaceAll(LABEL_END, '');
  const labelOf = labeller(parts);
  const pieces: string[] = [];
  let paragraph: Settings = {};
  let [copied, skipped] = [0, 0];
  // Neither a paragraph's earlier formatting nor the second form of a text box is read.
  const isSkipped = (name: string) => Number(name === 'pPrChange' || name === 'Choice');
  visitXml(xml, {
    open(name, attributes, parent) {
      skipped += isSkipped(name);
      if (skipped > 0) return;
      if (name === 'pPr') paragraph = {};
      else if (parent === 'pPr' || parent === 'numPr' || name === 'del')
        paragraph[name] = attribute(attributes, 'val') ?? '';
    },
    close(name, _text, parent, end) {
      skipped -= isSkipped(name);
      const label =
        name === 'pPr' && parent === 'p' && skipped === 0 && !('del' in paragraph) && labelOf(paragraph).trim();
      if (!label) return;
      pieces.push(xml.slice(copied, end), `<r xmlns="${WORD}"><t>${encodeXML(label)}${LABEL_END}</t></r>`);
      copied = end;
    },
  });
  return pieces.join('') + xml.slice(copied);
}
