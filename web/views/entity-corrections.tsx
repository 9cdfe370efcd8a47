import { useState } from 'preact/hooks';
import { deed } from '../actions.ts';
import { type Answer, api } from '../api.ts';
import { useLoad } from '../load.ts';
import { Action, Section } from '../parts/controls.tsx';
import { type Fields, Form } from '../parts/form.tsx';
import { withoutMarkup } from '../parts/quote.tsx';
import { t } from '../words.ts';

interface Props {
  user: string;
  entity: Answer<'get', '/v1/users/{user}/entities/{id}'>;
}

export const undoCorrection = (user: string, id: number) =>
  api.post('/v1/users/{user}/entity-corrections/{id}/undo', { params: { user, id } });

export const corrected = (user: string, said: string, { correction }: { correction: number }) =>
  deed(said, () => undoCorrection(user, correction));

function Rename({ user, entity: { id, name, kind } }: Props) {
  async function save(field: Fields) {
    const changed = (which: string, old: string) => (field(which) === old ? undefined : field(which));
    const body = { name: changed('name', name), kind: changed('kind', kind) };
    if ((body.name ?? body.kind) === undefined) return;
    const now = await api.patch('/v1/users/{user}/entities/{id}', { params: { user, id }, body });
    return corrected(user, t('“{name}” is now “{now}” ({kind}).', { name, now: now.name, kind: now.kind }), now);
  }
  return (
    <Form save={save}>
      <label>
        {t('Name')} <input name="name" required aria-label={t('Name')} defaultValue={name} />
      </label>
      <label>
        {t('Kind')} <input name="kind" required aria-label={t('Kind')} defaultValue={kind} />
      </label>
      <button type="submit">{t('Save')}</button>
    </Form>
  );
}

function Merge({ user, entity: { id, name } }: Props) {
  const [q, setQ] = useState('');
  const found = useLoad(
    async (signal) =>
      q
        ? (await api.get('/v1/users/{user}/entities', { params: { user }, query: { q, limit: 6 }, signal })).items
        : undefined,
    [user, q],
  );
  const others = found.data?.filter((other) => other.id !== id);
  async function merge(into: number) {
    const merged = await api.post('/v1/users/{user}/entities/{id}/merge', { params: { user, id }, body: { into } });
    return corrected(user, t('Merged “{name}” into “{into}”.', { name, into: merged.name }), merged);
  }
  return (
    <div>
      <input
        type="search"
        aria-label={t('Into which entity?')}
        placeholder={t('Into which entity?')}
        onInput={(event) => setQ(event.currentTarget.value.trim())}
      />
      <ul class="rows">
        {others?.length === 0 && <li class="faint">{t('None')}</li>}
        {others?.map((other) => (
          <li key={other.id}>
            <div>
              {other.name} <span class="faint">{t('{n} {note|notes}', { n: other.mentions })}</span>
            </div>
            <Action run={() => merge(other.id)} about={other.name}>
              {t('Merge')}
            </Action>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Split({ user, entity: { id, name, notes } }: Props) {
  async function save(_: Fields, form: HTMLFormElement) {
    const body = { notes: new FormData(form).getAll('notes').map(String) };
    if (body.notes.length === 0) throw new Error(t('Tick the notes that mean another of this name.'));
    const split = await api.post('/v1/users/{user}/entities/{id}/split', { params: { user, id }, body });
    return corrected(user, t('Split “{name}”.', { name }), split);
  }
  return (
    <Form save={save}>
      <p class="faint">{t('Tick the notes that mean another of this name.')}</p>
      <div class="ticks">
        {notes.map(({ note, quote }) => (
          <label key={note}>
            <input type="checkbox" name="notes" value={note} />
            {note}
            <span class="snippet">{withoutMarkup(quote)}</span>
          </label>
        ))}
      </div>
      <button type="submit">{t('Split')}</button>
    </Form>
  );
}

export function Corrections(props: Props) {
  const { user, entity } = props;
  const { id, name, hidden, mentions } = entity;
  async function hide() {
    const now = await api.patch('/v1/users/{user}/entities/{id}', { params: { user, id }, body: { hidden: !hidden } });
    return corrected(user, t(hidden ? '“{name}” is shown again.' : '“{name}” is hidden.', { name }), now);
  }
  const forms = [
    ['Rename', Rename] as const,
    ['Merge', Merge] as const,
    ...(mentions > 1 ? [['Split', Split] as const] : []),
  ];
  return (
    <Section
      title={t('Correct it')}
      aside={
        <Action run={hide} about={name}>
          {t(hidden ? 'Show' : 'Hide')}
        </Action>
      }
    >
      {forms.map(([title, Correction]) => (
        <details key={title} name="correction" class="correction">
          <summary>{t(title)}</summary>
          <Correction key={`${id} ${name}`} {...props} />
        </details>
      ))}
    </Section>
  );
}
