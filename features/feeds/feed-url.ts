import { MAX_URL_CHARACTERS } from './feed.ts';

export const URL_RULE = `Expected an http:// or https:// URL of up to ${MAX_URL_CHARACTERS} characters`;

/** An http or https address, made absolute. */
export function webUrl(text: string | undefined, base?: string): URL | undefined {
  const url = text?.trim() && URL.canParse(text, base) ? new URL(text, base) : undefined;
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

/** The one spelling of a feed's address. Browsers and podcast players write `feed://` and the like for `http://`. */
export function feedUrl(text: string): string | undefined {
  const url = webUrl(
    text.trim().replace(/^(?:feed|itpc|pcast):(?:(?=https?:)|(\/\/))/i, (_, bare) => (bare ? 'http://' : '')),
  );
  if (!url) return undefined;
  url.hash = '';
  return url.href.length <= MAX_URL_CHARACTERS ? url.href : undefined;
}

export function withoutLogin(href: string): string {
  return Object.assign(new URL(href), { username: '', password: '' }).href;
}

export function withoutPassword(href: string): string {
  const url = new URL(href);
  if (url.password) url.password = '***';
  return url.href;
}

/** A login follows a redirect within its origin, so the new URL needs it too. */
export function movedUrl(from: string, to: string): string | undefined {
  const [old, moved] = [new URL(from), new URL(withoutLogin(to))];
  if (moved.origin === old.origin) Object.assign(moved, { username: old.username, password: old.password });
  return feedUrl(moved.href);
}
