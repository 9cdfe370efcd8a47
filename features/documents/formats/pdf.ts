import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { constants, inflateSync } from 'node:zlib';
import { getDocument, type PDFPageProxy, Util } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { codeOf } from '../../../platform/problem.ts';
import { type Extracted, MAX_UNPACKED_BYTES } from '../formats.ts';
import { encrypted, tooLargeUnpacked } from '../refusal.ts';
import { joinBrokenWords } from './hyphens.ts';
import { pageToMarkdown, type Run } from './page-layout.ts';

const DATA = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));
const DICTIONARY_BYTES = 2048;

/** Pictures are never unpacked, and do not count. What this cannot see is left to the memory cap. */
function checkUnpackedSize(bytes: Buffer): void {
  const text = bytes.toString('latin1');
  let left = MAX_UNPACKED_BYTES;
  for (const { index, 0: keyword } of text.matchAll(/(?<!end)stream\r?\n/g)) {
    const before = text.slice(Math.max(0, index - DICTIONARY_BYTES), index);
    if (/\/Subtype\s*\/Image/.test(before.slice(before.lastIndexOf(' obj') + 1))) continue;
    try {
      const options = { maxOutputLength: left + 1, finishFlush: constants.Z_SYNC_FLUSH };
      left -= inflateSync(bytes.subarray(index + keyword.length), options).length;
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') left = -1;
    }
    if (left < 0) throw tooLargeUnpacked();
  }
}

async function runsOf(page: PDFPageProxy): Promise<Run[]> {
  const upright = page.getViewport({ scale: 1 }).transform;
  return (await page.getTextContent()).items.flatMap((item) => {
    if (!('str' in item)) return [];
    const [, , c = 0, d = 0, left = 0, y = 0] = Util.transform(upright, item.transform) as number[];
    return { text: item.str, left, right: left + item.width, y, size: Math.hypot(c, d) || 1 };
  });
}

export async function read(bytes: Buffer): Promise<Extracted> {
  checkUnpackedSize(bytes);
  const loading = getDocument({
    data: new Uint8Array(bytes),
    // Chinese, Japanese and Korean text often names a standard character map and does not carry it.
    cMapUrl: `${join(DATA, 'cmaps')}/`,
    standardFontDataUrl: `${join(DATA, 'standard_fonts')}/`,
    isEvalSupported: false,
    stopAtErrors: true,
    verbosity: 0,
  });
  try {
    const pdf = await loading.promise;
    const pages: string[] = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      pages.push(pageToMarkdown(await runsOf(page)));
      page.cleanup();
    }
    const blank = pages.filter((page) => !page).length;
    const warning = `No text was found on ${blank} of ${pages.length} pages. If they are scans, run OCR on the file.`;
    return { markdown: joinBrokenWords(pages.filter(Boolean).join('\n\n')), warnings: blank > 0 ? [warning] : [] };
  } catch (error) {
    throw error instanceof Error && error.name === 'PasswordException' ? encrypted() : error;
  } finally {
    await loading.destroy();
  }
}
