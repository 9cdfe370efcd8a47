import { DIGEST_PROPERTY } from '../../vaults/index.ts';

export interface DigestName {
  kind: string;
  period: string;
}

/** Not the period alone, which is what daily notes are called: links to those would become ambiguous. */
export const digestFileName = ({ kind, period }: DigestName) => `${kind}-${period}.md`;

export const digestFileText = ({ kind, period }: DigestName, text: string) =>
  `---\n${DIGEST_PROPERTY}: ${kind} ${period}\n---\n\n${text}\n`;
