import { deflateSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { sql } from '../../platform/db/database.ts';

const OFFICE = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const xmlText = (text) => String(text).replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const zip = (parts, level: any = 1) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries<any>(parts).map(([path, part]) => [path, Buffer.from(part)])), { level }),
  );

const relations = (list) =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${list
    .map(([type, target], id) => `<Relationship Id="r${id}" Type="${OFFICE}/${type}" Target="${target}"/>`)
    .join('')}</Relationships>`;

/** A block is a paragraph, `{ heading }` or a table. A cell is a block or `{ text, span }`. */
export function docx(blocks) {
  const paragraph = (text, style = '') =>
    `<w:p>${style}<w:r><w:t xml:space="preserve">${xmlText(text)}</w:t></w:r></w:p>`;
  const cell = (given) =>
    given.span
      ? `<w:tc><w:tcPr><w:gridSpan w:val="${given.span}"/></w:tcPr>${paragraph(given.text)}</w:tc>`
      : `<w:tc>${block(given)}</w:tc>`;
  function block(given) {
    if (Array.isArray(given))
      return `<w:tbl>${given.map((row) => `<w:tr>${row.map(cell).join('')}</w:tr>`).join('')}</w:tbl>`;
    if (given.heading) return paragraph(given.heading, '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>');
    return given
      .split('\n')
      .map((line) => paragraph(line))
      .join('');
  }
  return zip({
    '_rels/.rels': relations([['officeDocument', 'word/document.xml']]),
    'word/document.xml': `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${blocks.map(block).join('')}</w:body></w:document>`,
  });
}

/** A cell is a text, a number, `[number, format code or built-in id]`, `{ type, xml }`, or null. */
export function xlsxParts(sheets, { from1904 = false } = {}) {
  const [strings, formats] = [[], [0]];
  function cell(given, column, row) {
    const at = `r="${String.fromCharCode(65 + column)}${row}"`;
    if (given === null) return '';
    if (typeof given === 'string') return `<c ${at} t="s"><v>${strings.push(given) - 1}</v></c>`;
    if (given.xml) return `<c ${at} t="${given.type}">${given.xml}</c>`;
    const [number, format = 0] = [given].flat();
    return `<c ${at} s="${formats.push(format) - 1}"><v>${number}</v></c>`;
  }
  const names = Object.keys(sheets);
  // The files are numbered against the order of the sheets, as they are once a sheet has been moved.
  const pathOf = (place) => `worksheets/sheet${names.length - place}.xml`;
  const worksheets = names.map((name, place) => {
    const rows = sheets[name].map((cells, at) =>
      cells.length > 0
        ? `<row r="${at + 1}">${cells.map((given, column) => cell(given, column, at + 1)).join('')}</row>`
        : '',
    );
    return [`xl/${pathOf(place)}`, `<worksheet><sheetData>${rows.join('')}</sheetData></worksheet>`];
  });
  const codes = formats.map((code, at) =>
    typeof code === 'string' ? `<numFmt numFmtId="${164 + at}" formatCode="${xmlText(code)}"/>` : '',
  );
  const styles = formats.map((code, at) => `<xf numFmtId="${typeof code === 'string' ? 164 + at : code}"/>`);
  const listed = names.map((name, place) => `<x:sheet name="${xmlText(name)}" r:id="r${place}"/>`);
  return {
    '_rels/.rels': relations([['officeDocument', '/xl/workbook.xml']]),
    'xl/workbook.xml': `<x:workbook xmlns:x="x" xmlns:r="${OFFICE}"><x:workbookPr date1904="${from1904}"/><x:sheets>${listed.join('')}</x:sheets></x:workbook>`,
    'xl/_rels/workbook.xml.rels': relations([
      ...names.map((_, place) => ['worksheet', pathOf(place)]),
      ['sharedStrings', 'sharedStrings.xml'],
      ['styles', 'styles.xml'],
    ]),
    'xl/sharedStrings.xml': `<sst>${strings.map((text) => `<si><t>${xmlText(text)}</t></si>`).join('')}</sst>`,
    'xl/styles.xml': `<styleSheet><numFmts>${codes.join('')}</numFmts><cellXfs>${styles.join('')}</cellXfs></styleSheet>`,
    ...Object.fromEntries(worksheets),
  };
}

export const xlsx = (sheets, options?) => zip(xlsxParts(sheets, options));

const CHINESE_FONT = `<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[
  <</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>
  /FontDescriptor<</Type/FontDescriptor/FontName/STSong-Light/Flags 6>>>>]>>`;

function drawn([x, y, text]) {
  const latin = /^[ -~]*$/.test(text);
  const hex = (latin ? Buffer.from(text) : Buffer.from(text, 'utf16le').swap16()).toString('hex');
  return `BT /${latin ? 'Latin' : 'Chinese'} 10 Tf ${x} ${800 - y} Td <${hex}> Tj ET`;
}

/** A page is a list of `[x, y, text]` from its top left corner, or its raw content. */
export function pdf(pages, { password = false } = {}) {
  const fonts = `/Font<</Latin<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/Chinese${CHINESE_FONT}>>`;
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${3 + 2 * at} 0 R`).join(' ')}]>>`,
    ...pages.flatMap((page, at) => {
      const content = deflateSync(Array.isArray(page) ? page.map(drawn).join('\n') : page, { level: 1 }).toString(
        'latin1',
      );
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<<${fonts}>>/Contents ${4 + 2 * at} 0 R>>`,
        `<</Length ${content.length}/Filter/FlateDecode>>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  let file = '%PDF-1.4\n';
  const places = objects.map((object, at) => {
    const place = `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
    return place;
  });
  const key = `<${'ab'.repeat(32)}>`;
  const lock = password ? `/ID[${key}${key}]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>` : '';
  const trailer = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R${lock}>>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(
    `${file}xref\n0 ${objects.length + 1}\n0000000000 65535 f \n${places.join('')}${trailer}`,
    'latin1',
  );
}

export const table = (header, ...rows) =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

export const blocks = (...parts) => `${parts.join('\n\n')}\n`;

/** As docs/notes.md tells an application to. */
export async function moveIn(db, user, key, bytes, text) {
  await db.run(sql`INSERT INTO nightloom.users (id) VALUES (${user}) ON CONFLICT DO NOTHING`);
  await db.run(sql`
    WITH note AS (
      INSERT INTO nightloom.notes (user_id, key, body, created_at, updated_at)
      VALUES (${user}, ${key}, ${text}, '2025-01-02Z', '2025-03-04 05:06:07.123456Z') RETURNING id
    )
    INSERT INTO nightloom.documents (note_id, format, bytes) SELECT id, ${key.split('.').at(-1)}, ${Buffer.from(bytes)} FROM note`);
}
