import { defineJob, type Step } from '../../activities/job.ts';
import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { Hopeless } from '../../workflows/rules/retry.ts';
import { searchIndex } from '../search/index.ts';
import { createExtractor } from './extractor.ts';
import { EXTRACTOR, type Extracted, type Format } from './formats.ts';
import { Refusal } from './refusal.ts';
import { awaitingIndex, confirmIndexed, isIndexed, OUTDATED_DOCUMENTS, readOutdated, saveExtraction } from './store.ts';

const TEXT_KEPT = 'Its earlier text was kept, since little or none was found in the file.';

/** An application may have read a scan by OCR, and that text must not give way to nothing. */
function losesText(format: Format, { markdown, warnings }: Extracted, before: string): boolean {
  const missedPages = format === 'pdf' && warnings.length > 0;
  return (markdown === '' || missedPages) && markdown.length * 2 < before.length;
}

const extract: Step = {
  name: 'extract',
  executor: 'sql',
  due: () => OUTDATED_DOCUMENTS,
  async run({ id }, { db, services, signal, commit }) {
    const document = await readOutdated(db, Number(id));
    if (!document) return;
    const { format, bytes, body } = document;
    const found = await createExtractor(services)(format, bytes, signal).catch((error) => {
      throw error instanceof Refusal && error.code !== 'too_heavy' ? new Hopeless(error.code, error.message) : error;
    });
    const text = losesText(format, found, body)
      ? { body, warnings: [...found.warnings, TEXT_KEPT] }
      : { body: found.markdown, warnings: found.warnings };
    // The new text has no front matter, and what was private stays so.
    const { indexOnly } = readFrontMatter(body);
    await commit(async (tx) => ({ changed: Number(await saveExtraction(tx, Number(id), { ...text, indexOnly })) }));
  },
};

/** New text wakes `search-index` as any write does. To embed it here too would ask the model twice, so this only waits. */
const confirm: Step = {
  name: 'confirm',
  executor: 'sql',
  due: ({ settings }) => awaitingIndex(isIndexed(searchIndex, settings), settings.sweepIntervalMs),
  run: ({ id }, { commit, settings }) =>
    commit(async (tx) => {
      if (!(await confirmIndexed(tx, Number(id), isIndexed(searchIndex, settings))))
        throw new Error('It is not indexed yet.');
      return { processed: 0, indexed: 1 };
    }),
};

export const tableBackfill = defineJob({
  name: 'table-backfill',
  summary: 'Extracts documents again whose text came from an older extractor or from outside, until all are done once.',
  shape: 'backfill',
  marker: () => EXTRACTOR.marker,
  triggers: { startup: true, every: 'sweep' },
  steps: [extract, confirm],
});
