import { api } from '../api.ts';
import { useLoad } from '../load.ts';
import { Section } from '../parts/controls.tsx';
import { amend, here, place } from '../place.ts';
import { dayText, periodText, t, today } from '../words.ts';
import { DIGEST_NAMES, type Period } from './digests.tsx';

const DAY_MS = 86_400_000;

const dayOf = (ms: number) => new Date(ms).toISOString().slice(0, 10);

/** The Mondays of the weeks that touch a month. */
function mondaysOf(month: string): number[] {
  const first = new Date(`${month}-01`);
  const start = first.getTime() - ((first.getUTCDay() + 6) % 7) * DAY_MS;
  return [0, 1, 2, 3, 4, 5].map((week) => start + week * 7 * DAY_MS).filter((day) => dayOf(day).slice(0, 7) <= month);
}

export function Calendar({ user, shown }: { user: string; shown: Period | null | undefined }) {
  const { query } = place.use();
  const [month = ''] = [query.month, query.period ?? shown?.period, today()].flatMap(
    (day) => day?.match(/^\d{4}-(?:0[1-9]|1[0-2])/) ?? [],
  );
  const loaded = useLoad(
    (signal) => api.get('/v1/users/{user}/calendar', { params: { user }, query: { month }, signal }),
    [user, month],
  );
  const step = (days: number) => amend({ month: dayOf(Date.parse(`${month}-15`) + days * DAY_MS).slice(0, 7) });
  function entry(unit: string, first: string, label: (period: string) => string) {
    const found = loaded.data?.items.find(({ kind, first_day }) => kind.startsWith(unit) && first_day === first);
    if (!found) return undefined;
    const current = found.period === shown?.period ? 'true' : undefined;
    const name = `${t(DIGEST_NAMES[found.kind])} ${periodText(found.period)}`;
    return (
      <a
        href={here({ kind: found.kind, period: found.period, month })}
        aria-current={current}
        aria-label={name}
        title={name}
      >
        {label(found.period)}
      </a>
    );
  }
  const mondays = mondaysOf(month);
  const daysFrom = (monday = 0) => [0, 1, 2, 3, 4, 5, 6].map((day) => dayOf(monday + day * DAY_MS));
  const name = dayText(`${month}-01`, { year: 'numeric', month: 'long' });
  const steps = (
    <span class="steps">
      <button type="button" class="plain" aria-label={t('Earlier month')} onClick={() => step(-30)}>
        ‹
      </button>
      <button type="button" class="plain" aria-label={t('Later month')} onClick={() => step(30)}>
        ›
      </button>
    </span>
  );
  return (
    <Section title={t('Earlier digests')} aside={steps}>
      {loaded.error && <p class="bad">{loaded.error}</p>}
      <table class="calendar">
        <caption>{entry('monthly', `${month}-01`, () => name) ?? name}</caption>
        <thead>
          <tr>
            {daysFrom(mondays[0]).map((day) => (
              <th key={day}>{dayText(day, { weekday: 'narrow' })}</th>
            ))}
            <td />
          </tr>
        </thead>
        <tbody>
          {mondays.map((monday) => (
            <tr key={monday}>
              {daysFrom(monday).map((day) => {
                const label = String(Number(day.slice(8)));
                return (
                  <td key={day} class={day === today() ? 'today' : undefined}>
                    {day.startsWith(month) && (entry('daily', day, () => label) ?? label)}
                  </td>
                );
              })}
              <td>{entry('weekly', dayOf(monday), (period) => period.slice(5))}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
