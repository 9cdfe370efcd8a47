import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { Rows } from '../parts/rows.tsx';
import { amend, here, place, type Query } from '../place.ts';
import { reveal } from '../scroll.ts';
import { number, type Phrase, t } from '../words.ts';
import { type Edge, edgeId, type Filter, findNodes, type GraphData, indexGraph, select } from './data.ts';
import { type Context, Dot, Evidence, Neighbours, NodeButton, relationName } from './details.tsx';
import { GraphMap } from './map.tsx';

const ORIGINS: Record<Edge['origin'], Phrase> = { link: 'Links', tag: 'Tags', text: 'Names', model: 'Model' };

const ALL_ORIGINS = Object.keys(ORIGINS) as Edge['origin'][];

interface Props extends Pick<Context, 'linked'> {
  data: GraphData;
  head: ComponentChildren;
}

const AFRESH = { edge: '', find: '', 'more-nodes': '' };

/** Back returns from it. A mere filter leaves no trace in the history. */
function step(changes: Query): void {
  location.hash = here({ ...AFRESH, ...changes });
}
const change = (changes: Query) => amend({ ...AFRESH, ...changes });
const focusOn = (node: string | undefined) => step({ node });
const pick = (edge: Edge | undefined) => step({ edge: edge && edgeId(edge) });

/** All that it shows follows from the address. */
export function Explorer({ data, linked, head }: Props) {
  const { query } = place.use();
  const graph = useMemo(() => indexGraph(data), [data]);
  const node = graph.nodes.get(query.node ?? '');
  const filter = useMemo(
    (): Filter => ({
      origins: ALL_ORIGINS.filter((origin) => !query.without?.includes(origin)),
      relation: query.relation ?? '',
      community: query.community ? Number(query.community) : undefined,
      focus: node?.id,
    }),
    [query.without, query.relation, query.community, node?.id],
  );
  const search = query.find ?? '';
  const scene = useMemo(() => select(graph, filter), [graph, filter]);
  const found = useMemo(() => (search.trim() ? findNodes(graph, search) : undefined), [graph, search]);
  const edge = useMemo(
    () => (query.edge ? graph.edges.find((each) => edgeId(each) === query.edge) : undefined),
    [graph, query.edge],
  );

  const context = { graph, linked, focusOn };
  const clicks = { node: focusOn, edge: pick };
  const narrowed = edge || node || filter.community !== undefined;
  const back = () => step(edge ? {} : node ? { node: '' } : { community: '' });
  const toggle = (origin: Edge['origin'], on: boolean) =>
    change({
      without: ALL_ORIGINS.filter((each) => (each === origin ? !on : !filter.origins.includes(each))).join(' '),
    });

  // The button that was pressed goes with its list, and the keyboard must not lose its place with it.
  const detail = useRef<HTMLElement>(null);
  useEffect(() => {
    if (narrowed && document.activeElement === document.body) detail.current?.focus({ preventScroll: true });
    // On a phone the list lies below the map.
    if (narrowed) reveal(detail.current?.querySelector('h2, .evidence, li'));
  }, [edge, node, filter.community]);

  function list() {
    if (found?.length === 0) return <p class="faint">{t('No node matches.')}</p>;
    if (found)
      return (
        <Rows name="nodes" of={found}>
          {(each) => <NodeButton {...context} node={each} />}
        </Rows>
      );
    if (edge) return <Evidence {...context} edge={edge} />;
    if (node) return <Neighbours {...context} node={node} edges={[...scene.edges]} pick={pick} />;
    if (filter.community !== undefined) {
      const members = findNodes(graph, '').filter(({ id }) => scene.nodes.has(id));
      return (
        <Rows name="nodes" of={members}>
          {(each) => <NodeButton {...context} node={each} />}
        </Rows>
      );
    }
    return (
      <Rows name="nodes" of={graph.communities}>
        {({ id, name, size }) => (
          <button type="button" class="entry" onClick={() => step({ community: String(id) })}>
            <Dot thread={graph.threadOf(id)} />
            <span>{name}</span>
            <span class="count">{number(size)}</span>
          </button>
        )}
      </Rows>
    );
  }

  return (
    <div class={`explorer ${found ? 'finding' : ''}`}>
      <div class="controls">
        {head}
        <input
          type="search"
          aria-label={t('Find a node')}
          placeholder={t('Find a node')}
          value={search}
          onInput={(event) => amend({ find: event.currentTarget.value })}
          onKeyDown={({ key, isComposing }) => key === 'Enter' && !isComposing && found?.[0] && focusOn(found[0].id)}
        />
        <fieldset aria-label={t('Origin')} class="choices">
          {ALL_ORIGINS.map((origin) => (
            <label key={origin}>
              <input
                type="checkbox"
                checked={filter.origins.includes(origin)}
                onChange={(event) => toggle(origin, event.currentTarget.checked)}
              />
              {t(ORIGINS[origin])}
            </label>
          ))}
        </fieldset>
        <select
          aria-label={t('Relation')}
          value={filter.relation}
          onChange={(event) => change({ relation: event.currentTarget.value })}
        >
          <option value="">{t('Every relation')}</option>
          {graph.relations.map(([relation, count]) => (
            <option key={relation} value={relation}>
              {relationName(relation)} ({number(count)})
            </option>
          ))}
        </select>
      </div>
      <GraphMap graph={graph} {...scene} focus={node?.id} edge={edge} clicks={clicks} subject={filter} />
      <section
        class="detail"
        ref={detail}
        tabIndex={-1}
        aria-label={t('Details')}
        onKeyDown={({ key }) => key === 'Escape' && back()}
      >
        <p class="caption">
          <span class="faint" role="status">
            {t('{n} {node|nodes}', { n: scene.nodes.size })} · {t('{n} {edge|edges}', { n: scene.edges.size })}
          </span>
          {narrowed && (
            <button type="button" class="plain" onClick={back}>
              {t('Back')}
            </button>
          )}
        </p>
        {list()}
      </section>
    </div>
  );
}
