export const FORMATS = ['docx', 'xlsx', 'csv', 'html', 'pdf'] as const;
export type Format = (typeof FORMATS)[number];

export const MEDIA_TYPES: Record<Format, string> = {
  docx: 'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  csv: 'text/csv',
  html: 'text/html',
  pdf: 'application/pdf',
};

/**
 * A version whose text is worth a backfill of every document raises this. Its migration removes the marker, and raises
 * the number in the trigger `documents_reopen_backfill` too.
 */
export const EXTRACTOR = { version: 2, marker: 'extract_md_tables_v1' };

/** Postgres enforces the first, so that it holds for plain SQL too. */
export const MAX_DOCUMENT_BYTES = 25 * 1024 * 1024;
export const MAX_UNPACKED_BYTES = 100 * 1024 * 1024;

export function formatOf(name: string): Format | undefined {
  const extension = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase();
  return extension === 'htm' ? 'html' : FORMATS.find((format) => format === extension);
}

export interface Extracted {
  markdown: string;
  /** What was guessed, or could not be read. */
  warnings: string[];
}
