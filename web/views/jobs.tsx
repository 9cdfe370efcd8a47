import { deed } from '../actions.ts';
import { type Answer, api } from '../api.ts';
import { useLoad } from '../load.ts';
import { Action, Advice, Await, Section } from '../parts/controls.tsx';
import { ModelAdvice } from '../parts/model.tsx';
import { number, t } from '../words.ts';
import { JobTable } from './job-table.tsx';
import { Reports } from './reports.tsx';
import { SetAside } from './set-aside.tsx';

type Overview = Answer<'get', '/v1/overview'>;

function Model({ model }: Pick<Overview, 'model'>) {
  const paused = model.state === 'paused';
  const hold = (held: boolean) => api.post(held ? '/v1/model/pause' : '/v1/model/resume');
  const toggle = (
    <Action
      run={() =>
        hold(!paused).then(() => deed(t(paused ? 'Model work goes on.' : 'Model work is paused.'), () => hold(paused)))
      }
    >
      {t(paused ? 'Resume model work' : 'Pause model work')}
    </Action>
  );
  const queue = model.queue.map(({ job, items }) => `${job} ${number(items)}`).join(' · ');
  return (
    <Section title={t('Model')} aside={toggle}>
      {model.state === 'ready' && <p>{t('{name} is ready.', { name: model.name })}</p>}
      {paused && <p class="warn">{t('Paused')}</p>}
      {!paused && model.state !== 'ready' && <ModelAdvice model={model} operator />}
      <p class="faint">{queue ? t('Waiting: {queue}', { queue }) : t('Nothing waits for it.')}</p>
    </Section>
  );
}

export function Jobs() {
  const overview = useLoad((signal) => api.get('/v1/overview', { signal }), []);
  return (
    <Await of={overview}>
      {({ jobs, problems, model, workflows_url }) => (
        <>
          <div class="headline">
            <h1>
              {problems.length > 0
                ? t('{n} {problem|problems}', { n: problems.length })
                : t(model.state === 'ready' ? 'All is well' : 'Waiting for the model')}
            </h1>
          </div>
          <div class="halves">
            {problems.length > 0 && (
              <Section title={t('Needs attention')}>
                <ul class="attention">
                  {problems.map(({ key, what, mend }) => (
                    <li key={key}>
                      <Advice>{`${what} ${mend}`}</Advice>
                    </li>
                  ))}
                </ul>
              </Section>
            )}
            <Model model={model} />
          </div>
          <JobTable jobs={jobs} workflows={workflows_url} />
          <div class="halves">
            <SetAside model={model} paused={jobs.filter((job) => job.paused).map(({ name }) => name)} />
            <Reports />
          </div>
        </>
      )}
    </Await>
  );
}
