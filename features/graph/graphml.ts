import type { Graph } from './graph.ts';

const NODE_FIELDS = { label: 'string', kind: 'string', key: 'string', community: 'int', community_name: 'string' };
const EDGE_FIELDS = { relation: 'string', origin: 'string', evidence: 'string' };

/** What XML 1.0 cannot hold, not even as a character reference. Lone surrogates match too. */
const ILLEGAL = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** The graph as GraphML, for Gephi, yEd or networkx. GraphML has no lists, so an edge's evidence is JSON. */
export function toGraphml({ nodes, edges, communities }: Graph): string {
  const names = new Map<number | null, string>(communities.map(({ id, name }) => [id, name]));
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
    ...declarations('node', NODE_FIELDS),
    ...declarations('edge', EDGE_FIELDS),
    '  <graph edgedefault="directed">',
    ...nodes.map(({ id, label, kind, key, community }) => {
      const fields = data({ label, kind, key, community, community_name: names.get(community) });
      return `    <node id="${identifier(id)}">${fields}</node>`;
    }),
    ...edges.map(({ source, target, relation, origin, evidence }) => {
      const fields = data({ relation, origin, evidence: JSON.stringify(evidence).replace(ILLEGAL, unicodeEscape) });
      return `    <edge source="${identifier(source)}" target="${identifier(target)}">${fields}</edge>`;
    }),
    '  </graph>',
    '</graphml>',
    '',
  ].join('\n');
}

function declarations(owner: 'node' | 'edge', fields: Record<string, string>): string[] {
  return Object.entries(fields).map(
    ([name, type]) => `  <key id="${name}" for="${owner}" attr.name="${name}" attr.type="${type}"/>`,
  );
}

function data(values: Record<string, string | number | null | undefined>): string {
  return Object.entries(values)
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([name, value]) => `<data key="${name}">${text(String(value))}</data>`)
    .join('');
}

/** Tabs and line ends become references as well, because a parser would normalise them. */
function text(value: string): string {
  return value.replace(ILLEGAL, '\ufffd').replace(/[&<>"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Ids that differ only in an illegal character must stay different, so here it is spelled out. */
function identifier(id: string): string {
  return text(id.replaceAll('\\', '\\\\').replace(ILLEGAL, unicodeEscape));
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
