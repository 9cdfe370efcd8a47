import { useEffect, useRef } from 'preact/hooks';
import { api, type Item } from '../api.ts';
import { type Loaded, useLoad } from '../load.ts';
import { Await, Section } from '../parts/controls.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { here, noteHref, place } from '../place.ts';
import { reveal } from '../scroll.ts';
import { type Phrase, periodText, t } from '../words.ts';

type Shown = Item<'/v1/users/{user}/digests'>;
export type Period = Pick<Shown, 'kind' | 'period'>;

export const DIGEST_NAMES: Record<Shown['kind'], Phrase> = {
  'daily-review': 'Daily review',
  'weekly-review': 'Weekly review',
  'daily-summary': 'Daily summary',
  'weekly-summary': 'Weekly summary',
  'monthly-summary': 'Monthly summary',
};

/** What a digest's line says, without the citations that follow it. */
export const statementOf = (line: string) => line.replace(/(?<!\\)\[.*/s, '').trim();

/** The one that the address names, else the latest review, else the latest of any kind. With it, its period's others. */
export function useDigest(user: string) {
  const { kind, period } = place.use().query;
  return useLoad(
    async (signal) => {
      const list = async (query: { kind?: Shown['kind']; period?: string; limit?: number }) =>
        (
          await api.get('/v1/users/{user}/digests', {
            params: { user },
            query: { ...query, exact_links: true },
            signal,
          })
        ).items;
      const latest = async () => (await list({ kind: 'daily-review', limit: 1 }))[0] ?? (await list({ limit: 1 }))[0];
      const wanted = period ? { kind, period } : await latest();
      const all = wanted ? await list({ period: wanted.period }) : [];
      const shown = all.find((each) => each.kind === wanted?.kind) ?? all[0];
      return shown ? { ...shown, others: all.filter((each) => each !== shown) } : null;
    },
    [user, kind, period],
  );
}

export function Digest({ of }: { of: Loaded<(Shown & { others: Period[] }) | null> }) {
  const { data } = of;
  const { period } = place.use().query;
  // On a phone the calendar is far below.
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (period) reveal(body.current?.closest('section')?.firstElementChild);
  }, [period, data?.period, data?.kind]);
  const others = data?.others.map((other) => (
    <a key={other.kind} href={here({ kind: other.kind, period: other.period })}>
      {t(DIGEST_NAMES[other.kind])}
    </a>
  ));
  return (
    <Section
      title={data ? `${t(DIGEST_NAMES[data.kind])} · ${periodText(data.period)}` : t('Daily review')}
      aside={others}
    >
      <Await of={of}>
        {(digest) =>
          digest ? (
            <div class="digest" ref={body}>
              {digest.stale && <p class="warn">{t('Its notes have changed since. It will be made again.')}</p>}
              <Markdown
                text={digest.body}
                title
                resolve={({ target, paragraph }) => noteHref(target, { quote: statementOf(paragraph) })}
              />
            </div>
          ) : (
            <p class="faint">{t('No review yet. One is written in the night after each day on which you write.')}</p>
          )
        }
      </Await>
    </Section>
  );
}
