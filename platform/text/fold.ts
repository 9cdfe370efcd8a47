/** The form in which names are compared: letter case, Unicode form and runs of white space make no difference. */
export function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();
}
