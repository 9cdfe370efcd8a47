import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { packagePath } from '../../platform/package-root.ts';

const README = packagePath('README.md');
const MANUAL = readdirSync(packagePath('docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => packagePath('docs', name));

const tokensOf = (page) => new MarkdownIt().parse(readFileSync(page, 'utf8'), {});

/** As GitHub makes them. */
const anchorsOf = (page) =>
  tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );

const linksOf = (page) =>
  tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .map((link) => decodeURI(String(link)))
    .filter((link) => !/^\w+:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split('#');
      return {
        name: `${relative(packagePath(), page)}: ${link}`,
        file: path ? resolve(dirname(page), path) : page,
        anchor,
      };
    });

test('every link in the manual leads to a file and a heading that exist', () => {
  const links = [README, packagePath('examples/agent/README.md'), ...MANUAL].flatMap(linksOf);
  const broken = links.filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)));
  expect(links.length).toBeGreaterThan(MANUAL.length);
  expect(broken.map(({ name }) => name)).toEqual([]);
});
