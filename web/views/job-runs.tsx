import { type Answer, api } from '../api.ts';
import { usePages } from '../load.ts';
import { Advice, Await, More } from '../parts/controls.tsx';
import { moment, t } from '../words.ts';

export type Job = Answer<'get', '/v1/overview'>['jobs'][number];

export const OUTCOMES = ['done', 'idle', 'deferred', 'failed', 'running'] as const;

export function Timeline({ runs }: Pick<Job, 'runs'>) {
  const counts = OUTCOMES.flatMap((outcome) => {
    const { length } = runs.filter((run) => (run.outcome ?? 'running') === outcome);
    return length > 0 ? `${length} ${t(outcome)}` : [];
  });
  return (
    <span class="timeline" role="img" aria-label={counts.join(', ') || t('None')}>
      {runs.map(({ id, outcome, started_at }) => (
        <i key={id} class={outcome ?? 'running'} title={`${moment(started_at)} · ${t(outcome ?? 'running')}`} />
      ))}
    </span>
  );
}

export function Runs({ job, workflows }: { job: Job; workflows: string | null }) {
  const runs = usePages(
    'runs',
    (cursor, signal) =>
      api.get('/v1/jobs/{job}/runs', { params: { job: job.name }, query: { cursor, limit: 8 }, signal }),
    [job.name],
  );
  return (
    <div class="runs">
      <p>{job.summary}</p>
      <Await of={runs}>
        {({ items }) => (
          <ul>
            {items.length === 0 && <li class="faint">{t('It has not run yet.')}</li>}
            {items.map(({ id, outcome, started_at, processed, failed, user, reason, workflow_id, execution }) => (
              <li key={id}>
                <time dateTime={started_at}>{moment(started_at)}</time>
                <span class="key">
                  <i class={outcome ?? 'running'} /> {t(outcome ?? 'running')}
                </span>
                <span class="faint">
                  <Advice>
                    {[user, t('{processed} processed, {failed} failed', { processed, failed }), reason]
                      .filter(Boolean)
                      .join(' · ')}
                  </Advice>
                </span>
                {workflows && (
                  <a
                    href={`${workflows}/${encodeURIComponent(workflow_id)}${execution ? `/${execution}/history` : ''}`}
                    target="_blank"
                    rel="noreferrer"
                    class="outside"
                  >
                    Temporal
                  </a>
                )}
              </li>
            ))}
          </ul>
        )}
      </Await>
      <More of={runs} />
    </div>
  );
}
