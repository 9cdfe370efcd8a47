import { deed } from '../actions.ts';
import { type Answer, api } from '../api.ts';
import { useLoad } from '../load.ts';
import { href } from '../place.ts';
import { t } from '../words.ts';
import { Action, Advice } from './controls.tsx';

export type Model = Answer<'get', '/v1/users/{user}/overview'>['model'];

interface AdviceProps {
  model: Model;
  operator: boolean;
  brief?: boolean;
}

export function ModelAdvice({ model: { name, state, reason, offered }, operator, brief }: AdviceProps) {
  if (state === 'paused') return <p>{t('Model work is paused. The operator can resume it under Jobs.')}</p>;
  if (state === 'fetching') return <p>{t('The chat model is on its way.')}</p>;
  return (
    <>
      <p>
        {t(state === 'missing' ? 'The model is not installed.' : 'The model cannot be used.')}{' '}
        {brief ? <a href={href('')}>{t('What to do')}</a> : <Advice>{reason ?? ''}</Advice>}
      </p>
      {offered && operator && (
        <p>
          <Action
            boxed
            about={name}
            run={() => api.post('/v1/model/fetch').then(() => deed(t('The chat model is on its way.')))}
          >
            {t('Fetch the model')}
          </Action>
        </p>
      )}
      {!brief && (
        <p class="faint">
          {t('Reviews, written answers and changed facts wait for it, and then follow by themselves.')}
        </p>
      )}
    </>
  );
}

export function Downloads() {
  const { data } = useLoad((signal) => api.get('/v1/model/downloads', { signal }), []);
  if (!data?.items.length) return null;
  const megabytes = (bytes: number) => Math.round(bytes / 1e6);
  return (
    <aside class="downloads">
      {data.items.map(({ name, done_bytes: done, total_bytes: total }) => (
        <label key={name}>
          {t('Fetching {name}: {done} of {total} MB', { name, done: megabytes(done), total: megabytes(total) })}
          <progress value={done} max={total} />
        </label>
      ))}
    </aside>
  );
}
