import { deed } from '../actions.ts';
import { api } from '../api.ts';
import { Action, Section, When } from '../parts/controls.tsx';
import { here, place } from '../place.ts';
import { number, type Phrase, t } from '../words.ts';
import { type Job, OUTCOMES, Runs, Timeline } from './job-runs.tsx';

function stateOf({ paused, served, healthy }: Job): [name: Phrase, tone: string] {
  if (!served) return ['Not served', 'faint'];
  if (paused) return ['Paused', 'warn'];
  return healthy ? ['Healthy', 'faint'] : ['Unhealthy', 'bad'];
}

function Amount({ of, name, tone }: { of: number | null; name: Phrase; tone?: string }) {
  return (
    <td class={`amount ${of === 0 ? 'zero' : (tone ?? '')}`} data-name={t(name)}>
      {of === null ? '?' : number(of)}
    </td>
  );
}

function Row({ job, workflows }: { job: Job; workflows: string | null }) {
  const open = place.use().query.job === job.name;
  const [state, tone] = stateOf(job);
  const params = { job: job.name };
  const hold = (held: boolean) => api.post(`/v1/jobs/{job}/${held ? 'pause' : 'resume'}`, { params });
  return (
    <tbody>
      <tr>
        <th scope="row">
          <a href={here({ job: open ? '' : job.name, 'more-runs': '' })} aria-expanded={open} title={job.summary}>
            {job.name}
          </a>
        </th>
        <td class={tone}>{t(state)}</td>
        <td class="recent">
          <Timeline runs={job.runs} />
        </td>
        <td data-name={t('Last success')} class={job.last_success_at ? undefined : 'zero'}>
          <When at={job.last_success_at} />
        </td>
        <td data-name={t('Next run')} class={job.next_run_at ? undefined : 'zero'}>
          <When at={job.next_run_at} />
        </td>
        <Amount of={job.backlog} name="Backlog" />
        <Amount of={job.rescued_last_day} name="Rescued" tone="bad" />
        <Amount of={job.set_aside} name="Set aside" tone="bad" />
        <td class="actions">
          <Action
            run={() => api.post('/v1/jobs/{job}/run', { params }).then(() => deed(t('Asked {job} to run.', params)))}
            about={job.name}
          >
            {t('Run')}
          </Action>
          <Action
            run={() =>
              hold(!job.paused).then(() =>
                deed(t(job.paused ? 'Resumed {job}.' : 'Paused {job}.', params), () => hold(Boolean(job.paused))),
              )
            }
            about={job.name}
          >
            {t(job.paused ? 'Resume' : 'Pause')}
          </Action>
        </td>
      </tr>
      {open && (
        <tr class="opened">
          <td colSpan={9}>
            <Runs job={job} workflows={workflows} />
          </td>
        </tr>
      )}
    </tbody>
  );
}

export function JobTable({ jobs, workflows }: { jobs: Job[]; workflows: string | null }) {
  const key = (
    <span class="key">
      {OUTCOMES.map((outcome) => (
        <span key={outcome}>
          <i class={outcome} /> {t(outcome)}
        </span>
      ))}
    </span>
  );
  return (
    <Section title={t('Jobs')} aside={key}>
      <table class="jobs">
        <thead>
          <tr>
            {(['Job', 'Health', 'Recent runs', 'Last success', 'Next run'] as const).map((name) => (
              <th key={name}>{t(name)}</th>
            ))}
            {(['Backlog', 'Rescued', 'Set aside'] as const).map((name) => (
              <th key={name} class="amount">
                {t(name)}
              </th>
            ))}
            <td />
          </tr>
        </thead>
        {jobs.map((job) => (
          <Row key={job.name} job={job} workflows={workflows} />
        ))}
      </table>
    </Section>
  );
}
