import type { Answer } from '../api.ts';
import { t } from '../words.ts';
import { Advice } from './controls.tsx';

export type Model = Answer<'get', '/v1/users/{user}/overview'>['model'];

export function ModelAdvice({ model: { name, state, reason }, brief }: { model: Model; brief?: boolean }) {
  if (state === 'paused') return <p>{t('Model work is paused. The operator can resume it under Jobs.')}</p>;
  const advice =
    state === 'missing'
      ? t('The model is not installed. Run `ollama pull {name}`.', { name })
      : `${t('The model cannot be used.')} ${reason}`;
  return (
    <>
      <p>
        <Advice>{advice}</Advice>
      </p>
      {!brief && <p class="faint">{t('Reviews, tags and entities wait for it, and then follow by themselves.')}</p>}
    </>
  );
}
