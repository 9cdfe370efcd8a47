import { Quote } from '../parts/quote.tsx';
import { Rows } from '../parts/rows.tsx';
import { entityHref, noteHref } from '../place.ts';
import { named, type Phrase, t } from '../words.ts';
import { type Edge, edgeId, type Indexed, labelOf, type Node } from './data.ts';

const RELATIONS: Record<string, Phrase> = {
  links_to: 'links to',
  tagged: 'is tagged',
  mentions: 'mentions',
  mentioned_with: 'is mentioned with',
};
const KINDS: Record<string, Phrase> = { note: 'note', tag: 'tag', entity: 'entity' };

export const kindName = (kind: string) => named(KINDS, kind);
export const relationName = (relation: string) => named(RELATIONS, relation).replaceAll('_', ' ');
export const directed = (relation: string, outward: boolean) =>
  outward ? `${relationName(relation)} →` : `← ${relationName(relation)}`;

export interface Context {
  graph: Indexed;
  focusOn(id: string | undefined): void;
  /** There are notes and entities to open. */
  linked?: boolean | undefined;
}

export const Dot = ({ thread }: { thread: string }) => <i class="dot" style={{ background: `var(${thread})` }} />;

export function NodeButton({ node, graph, focusOn }: Context & { node: Node | undefined }) {
  return node ? (
    <button type="button" class="entry" onClick={() => focusOn(node.id)}>
      <Dot thread={graph.threadOf(node.community)} />
      <span>{labelOf(node)}</span>
    </button>
  ) : null;
}

export function Evidence({ edge, ...context }: Context & { edge: Edge }) {
  const { graph, linked } = context;
  return (
    <div class="evidence">
      <NodeButton {...context} node={graph.nodes.get(edge.source)} />
      <p class="relation">{relationName(edge.relation)}</p>
      <NodeButton {...context} node={graph.nodes.get(edge.target)} />
      <Rows name="nodes" of={edge.evidence}>
        {(each) => <Quote of={each} linked={Boolean(linked)} />}
      </Rows>
    </div>
  );
}

export function Neighbours({
  node,
  edges,
  pick,
  ...context
}: Context & { node: Node; edges: Edge[]; pick(edge: Edge): void }) {
  const { linked, graph } = context;
  // A link mentions its target too, which is no news.
  const links = new Set(edges.filter(({ origin }) => origin === 'link').map(edgeId));
  const told = edges.filter(
    (edge) => edge.relation !== 'mentions' || !links.has(edgeId({ ...edge, relation: 'links_to' })),
  );
  return (
    <>
      <h2>{labelOf(node)}</h2>
      <p class="caption">
        <span class="faint">{kindName(node.kind)}</span>
        {node.key && linked && <a href={noteHref(node.key)}>{t('Open the note')}</a>}
        {node.entity && linked && <a href={entityHref(node.entity)}>{t('Its facts')}</a>}
      </p>
      <Rows name="nodes" key={node.id} of={told}>
        {(edge) => {
          const outward = edge.source === node.id;
          const other = graph.nodes.get(outward ? edge.target : edge.source);
          const label = `${t('Quote')}: ${other?.label}`;
          return (
            <>
              <NodeButton {...context} node={other} />
              <button
                type="button"
                class="plain relation"
                title={t('Quote')}
                aria-label={label}
                onClick={() => pick(edge)}
              >
                {directed(edge.relation, outward)}
              </button>
            </>
          );
        }}
      </Rows>
    </>
  );
}
