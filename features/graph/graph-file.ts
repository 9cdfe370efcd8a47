import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PAGE_FOLDER } from '../../platform/package-root.ts';
import type { Graph } from './graph.ts';

export const sha256 = (content: string) => hash('sha256', content, 'base64');

export const read = (name: string) => readFile(join(PAGE_FOLDER, name), 'utf8');

/** The page's graph view as one file, which can load nothing and run nothing but itself. */
export async function graphFile(title: string, graph: Graph): Promise<string> {
  const [script, style] = [await read('graph-file.js'), await read('graph-file.css')];
  const policy = `default-src 'none'; script-src 'sha256-${sha256(script)}'; style-src 'sha256-${sha256(style)}'; font-src data:; worker-src blob:; base-uri 'none'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Nightloom</title>
<style>${style}</style>
<body>
<script type="application/json" id="data">${JSON.stringify({ title, graph }).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}
