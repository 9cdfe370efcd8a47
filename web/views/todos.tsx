import { deed } from '../actions.ts';
import { api, type Item } from '../api.ts';
import { usePages } from '../load.ts';
import { Action, Await, More, Section } from '../parts/controls.tsx';
import { type Fields, Form, Line } from '../parts/form.tsx';
import { withoutMarkup } from '../parts/quote.tsx';
import { amend, noteHref, place } from '../place.ts';
import { dayText, moment, t, titleOf } from '../words.ts';

function Todo({
  user,
  of: { id, content, due_at, due_day, done_at, note, line },
}: {
  user: string;
  of: Item<'/v1/users/{user}/todos'>;
}) {
  const what = note === null ? content : withoutMarkup(content);
  const finish = (done: boolean) => api.patch('/v1/users/{user}/todos/{id}', { params: { user, id }, body: { done } });
  async function toggle() {
    await finish(!done_at);
    return deed(t(done_at ? 'Reopened “{what}”.' : 'Finished “{what}”.', { what }), () => finish(Boolean(done_at)));
  }
  return (
    <li>
      <div>
        {what}
        <p class="choices">
          {due_at && (
            <span class={!done_at && Date.parse(due_at) < Date.now() ? 'bad' : 'faint'}>
              {due_day ? dayText(due_day, { dateStyle: 'medium' }) : moment(due_at)}
            </span>
          )}
          {note !== null && <a href={noteHref(note, { line: String(line) })}>{titleOf({ key: note })}</a>}
        </p>
      </div>
      <Action run={toggle} about={what}>
        {t(done_at ? 'Reopen' : 'Done')}
      </Action>
    </li>
  );
}

export function Todos({ user }: { user: string }) {
  const status = place.use().query.todos === 'done' ? 'done' : 'open';
  const params = { user };
  const list = usePages(
    'todos',
    (cursor, signal) =>
      api.get('/v1/users/{user}/todos', { params, query: { status, limit: cursor ? 20 : 6, cursor }, signal }),
    [user, status],
  );
  async function add(field: Fields, form: HTMLFormElement) {
    const body = { content: field('content'), due_at: field('due_at') || null };
    const { id, content: what, due_local } = await api.post('/v1/users/{user}/todos', { params, body });
    form.reset();
    form.querySelector('input')?.focus();
    amend({ todos: undefined });
    return deed(t(due_local ? 'Added “{what}”, due {when}.' : 'Added “{what}”.', { what, when: due_local ?? '' }), () =>
      api.delete('/v1/users/{user}/todos/{id}', { params: { user, id } }),
    );
  }
  const choice = (
    <select
      aria-label={t('Which todos')}
      value={status}
      onChange={(event) => amend({ todos: event.currentTarget.value })}
    >
      <option value="open">{t('Open')}</option>
      <option value="done">{t('Finished')}</option>
    </select>
  );
  return (
    <Section title={t('Todos')} aside={choice}>
      <Await of={list}>
        {({ items }) => (
          <ul class="rows">
            {items.length === 0 && <li class="faint">{t(status === 'open' ? 'None to come.' : 'None')}</li>}
            {items.map((item) => (
              <Todo key={item.id} user={user} of={item} />
            ))}
          </ul>
        )}
      </Await>
      <More of={list} />
      <Form class="inline new-todo" save={add}>
        <Line name="content" label={t('A new todo')} />
        <Line name="due_at" label={t('When, such as friday 9am')} optional />
        <button type="submit">{t('Add')}</button>
      </Form>
    </Section>
  );
}
