import { useEffect, useState } from 'preact/hooks';
import { type Answer, api } from '../api.ts';
import type { GraphData } from '../graph/data.ts';
import { Explorer } from '../graph/explorer.tsx';
import { useLoad } from '../load.ts';
import { Action, Advice, Await } from '../parts/controls.tsx';
import { ModelAdvice } from '../parts/model.tsx';
import { Welcome } from '../parts/welcome.tsx';
import type { Reader } from '../reader.ts';
import { relative, t } from '../words.ts';

type Status = Answer<'get', '/v1/users/{user}/evolve'> & { progress?: { done: number; left: number } };

function Countdown({ to }: { to: string }) {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.round((Date.parse(to) - now) / 1000));
  return (
    <>{t('Next build in {time}', { time: `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}` })}</>
  );
}

function BuildState({ state, progress, next_build_at, last_success_at }: Status) {
  if (state === 'building') {
    const total = progress ? progress.done + progress.left : 0;
    if (!progress || total === 0) return <>{t('Building…')}</>;
    return (
      <>
        {t('Building: {done} of {total} passages', { done: progress.done, total })}
        <progress value={progress.done} max={total} />
      </>
    );
  }
  if (next_build_at) return <Countdown to={next_build_at} />;
  if (state === 'waiting') return <>{t('A build is owed')}</>;
  return <>{last_success_at ? t('Built {when}', { when: relative(last_success_at) }) : t('No build has finished')}</>;
}

export function Graph({ user, operator, overview }: Reader) {
  const params = { user };
  const graph = useLoad(
    async (signal) => (await api.get('/v1/users/{user}/graph', { params, signal })) as GraphData,
    [user],
    { follows: overview.version },
  );
  const status = useLoad(
    async (signal): Promise<Status> => {
      const found = await api.get('/v1/users/{user}/evolve', { params, signal });
      if (found.state !== 'building') return found;
      return { ...found, progress: await api.get('/v1/users/{user}/evolve/progress', { params, signal }) };
    },
    [user],
  );

  if (overview.notes === 0) return <Welcome user={user} />;
  const build = (
    <div class="build">
      <p>
        <span>{status.data ? <BuildState {...status.data} /> : status.error}</span>
        <Action boxed run={() => api.post('/v1/users/{user}/evolve', { params })}>
          {t('Build now')}
        </Action>
      </p>
      <div class="faint small">
        {overview.model.state === 'ready' ? (
          <Advice>{status.data?.last_error ?? ''}</Advice>
        ) : (
          <ModelAdvice model={overview.model} operator={operator} brief />
        )}
      </div>
    </div>
  );
  return <Await of={graph}>{(data) => <Explorer data={data} linked head={build} />}</Await>;
}
