import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Rows } from '../parts/rows.tsx';
import { number, type Phrase, t } from '../words.ts';
import { type Edge, type Filter, findNodes, type GraphData, indexGraph, select } from './data.ts';
import { type Context, Dot, Evidence, Neighbours, NodeButton, relationName } from './details.tsx';
import { GraphMap } from './map.tsx';

const ORIGINS: Record<Edge['origin'], Phrase> = { link: 'Links', tag: 'Tags', text: 'Names', model: 'Model' };

interface Props extends Pick<Context, 'noteHref'> {
  data: GraphData;
  /** The node to focus on first. */
  start?: string | undefined;
  head: ComponentChildren;
}

export function Explorer({ data, start, noteHref, head }: Props) {
  const graph = useMemo(() => indexGraph(data), [data]);
  const [filter, setFilter] = useState<Filter>({
    origins: ['link', 'tag', 'text', 'model'],
    relation: '',
    focus: start,
  });
  const [edge, setEdge] = useState<Edge | undefined>(undefined);
  const [search, setSearch] = useState('');
  const node = graph.nodes.get(filter.focus ?? '');
  const scene = useMemo(() => select(graph, { ...filter, focus: node?.id }), [graph, filter]);
  const found = useMemo(() => (search.trim() ? findNodes(graph, search) : undefined), [graph, search]);

  function change(part: Partial<Filter>) {
    setFilter((last) => ({ ...last, ...part }));
    setEdge(undefined);
    setSearch('');
  }
  const context = { graph, noteHref, focusOn: (focus: string | undefined) => change({ focus }) };
  const clicks = { node: context.focusOn, edge: setEdge };
  const narrowed = edge || node || filter.community !== undefined;
  const back = () => (edge ? setEdge(undefined) : change(node ? { focus: undefined } : { community: undefined }));
  const toggle = (origin: Edge['origin'], on: boolean) =>
    change({ origins: on ? [...filter.origins, origin] : filter.origins.filter((each) => each !== origin) });

  // The button that was pressed goes with its list, and the keyboard must not lose its place with it.
  const detail = useRef<HTMLElement>(null);
  useEffect(() => {
    if (narrowed && document.activeElement === document.body) detail.current?.focus({ preventScroll: true });
  }, [edge, node, filter.community]);

  function list() {
    if (found?.length === 0) return <p class="faint">{t('No node matches.')}</p>;
    if (found) return <Rows of={found}>{(each) => <NodeButton {...context} node={each} />}</Rows>;
    if (edge) return <Evidence {...context} edge={edge} />;
    if (node) return <Neighbours {...context} node={node} edges={[...scene.edges]} pick={setEdge} />;
    if (filter.community !== undefined) {
      const members = findNodes(graph, '').filter(({ id }) => scene.nodes.has(id));
      return <Rows of={members}>{(each) => <NodeButton {...context} node={each} />}</Rows>;
    }
    return (
      <Rows of={graph.communities}>
        {({ id, name, size }) => (
          <button type="button" class="entry" onClick={() => change({ community: id })}>
            <Dot thread={graph.threadOf(id)} />
            <span>{name}</span>
            <span class="count">{number(size)}</span>
          </button>
        )}
      </Rows>
    );
  }

  return (
    <div class="explorer">
      <div class="controls">
        {head}
        <input
          type="search"
          aria-label={t('Find a node')}
          placeholder={t('Find a node')}
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
          onKeyDown={({ key, isComposing }) =>
            key === 'Enter' && !isComposing && found?.[0] && context.focusOn(found[0].id)
          }
        />
        <fieldset aria-label={t('Origin')} class="choices">
          {(Object.keys(ORIGINS) as Edge['origin'][]).map((origin) => (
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
