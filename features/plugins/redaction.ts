/** Any run of this many of a secret's characters is hidden, since output may be cut or wrapped in mid-secret. */
const TELLING_LENGTH = 8;

const spellingsOf = (secret: string) => [
  secret,
  encodeURIComponent(secret),
  JSON.stringify(secret).slice(1, -1),
  // In a Basic header, base64 may meet it at any of three offsets.
  ...[0, 1, 2].map((skipped) => Buffer.from(secret).subarray(skipped).toString('base64').replace(/=+$/, '')),
];

/** For a short text from a program that was given these secrets. */
export function redact(text: string, secrets: string[]): string {
  const hidden = new Array<boolean>(text.length).fill(false);
  for (const secret of secrets) {
    const length = Math.min(TELLING_LENGTH, secret.length);
    const spellings = spellingsOf(secret).join('\0');
    for (let at = 0; at + length <= text.length; at++) {
      const part = text.slice(at, at + length);
      if (length < TELLING_LENGTH ? part === secret : spellings.includes(part)) hidden.fill(true, at, at + length);
    }
  }
  return hidden.map((hide, at) => (hide ? (hidden[at - 1] ? '' : '[secret]') : text[at])).join('');
}
