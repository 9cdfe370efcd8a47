import { Fragment } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { act } from './actions.ts';
import { api, outage, session } from './api.ts';
import { useLoad } from './load.ts';
import { Action, Await } from './parts/controls.tsx';
import { Messages } from './parts/messages.tsx';
import { Downloads } from './parts/model.tsx';
import { Welcome } from './parts/welcome.tsx';
import { amend, go, href, place } from './place.ts';
import type { Reader } from './reader.ts';
import { preference } from './state.ts';
import { Entities } from './views/entities.tsx';
import { Findings } from './views/findings.tsx';
import { Graph } from './views/graph.tsx';
import { Jobs } from './views/jobs.tsx';
import { Morning } from './views/morning.tsx';
import { Notes } from './views/notes.tsx';
import { SearchBox } from './views/search-box.tsx';
import { Settings } from './views/settings.tsx';
import { SignIn, signIn } from './views/sign-in.tsx';
import { Users } from './views/users.tsx';
import { languageChoice, type Phrase, speak, t } from './words.ts';

const VIEWS = { '': Morning, graph: Graph, notes: Notes, entities: Entities, findings: Findings, settings: Settings };
const TABS: [view: string, name: Phrase][] = [
  ['', 'Morning'],
  ['graph', 'Graph'],
  ['notes', 'Notes'],
  ['entities', 'Entities'],
  ['jobs', 'Jobs'],
  ['settings', 'Settings'],
];

const lastUser = preference('user');

function useReader(own: string | null) {
  const asked = place.use().query.user;
  const users = useLoad(
    async (signal) => (own ? [] : (await api.get('/v1/users', { query: { limit: 1000 }, signal })).items),
    [own],
  );
  const ids = users.data?.map(({ id }) => id);
  const user = own ?? asked ?? ids?.find((id) => id === lastUser.get()) ?? ids?.[0];
  useEffect(() => {
    if (user && !own) lastUser.set(user);
  }, [user, own]);
  const reader = useLoad(
    async (signal): Promise<Reader | null | undefined> => {
      if (user === undefined) return ids && null;
      const [profile, overview] = await Promise.all([
        api.get('/v1/users/{user}', { params: { user }, signal }),
        api.get('/v1/users/{user}/overview', { params: { user }, signal }),
      ]);
      return { user, operator: own === null, profile, overview };
    },
    [user ?? ids],
  );
  const choices = [...new Set([...(ids ?? []), ...(user ? [user] : [])])];
  return { user, choices, reader: { ...reader, error: reader.error ?? users.error } };
}

function Shell({ own }: { own: string | null }) {
  const { view } = place.use();
  const { user, choices, reader } = useReader(own);
  const main = useRef<HTMLElement>(null);
  languageChoice.use();
  // The operator reads in their own language, whoever's notes they look at.
  speak({ language: own && reader.data?.profile.language, timezone: reader.data?.overview.timezone });

  const tabs = TABS.filter(([each]) => each !== 'jobs' || !own);
  const [tab, name] = tabs.find(([each]) => each === (view === 'findings' ? 'notes' : view)) ?? ['', 'Morning'];
  const View = Object.hasOwn(VIEWS, view) ? VIEWS[view as keyof typeof VIEWS] : Morning;
  const title = `${t(name)} · Nightloom`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  const signOut = () => api.delete('/v1/session').then(() => session.set({ role: null, user: null }));

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        {t('Skip to the content')}
      </button>
      <header class="bar">
        <span class="wordmark">Nightloom</span>
        <nav aria-label={t('Views')}>
          {tabs.map(([each, label]) => (
            <a key={each} href={href(each)} aria-current={each === tab ? 'page' : undefined}>
              {t(label)}
            </a>
          ))}
        </nav>
        {user && <SearchBox key={user} user={user} />}
        <div class="who">
          {choices.length > 1 ? (
            <select
              aria-label={t('User')}
              value={user}
              onChange={(event) => go(tab, { user: event.currentTarget.value })}
            >
              {choices.map((id) => (
                <option key={id} value={id}>
                  {id}
                </option>
              ))}
            </select>
          ) : (
            <span>{user}</span>
          )}
          <Action run={signOut}>{t('Sign out')}</Action>
        </div>
      </header>
      <Downloads />
      <main ref={main} tabIndex={-1} class={`view-${tab || 'morning'}`}>
        <Fragment key={user}>
          {tab === 'jobs' ? (
            <Jobs />
          ) : (
            <Await of={reader}>
              {(data) => (data ? <View {...data} /> : tab === 'settings' ? <Users /> : <Welcome />)}
            </Await>
          )}
        </Fragment>
      </main>
    </>
  );
}

export function App() {
  const [who, lost, secret] = [session.use(), outage.use(), place.use().query['sign-in']];
  const [entering, setEntering] = useState(Boolean(secret));
  useEffect(() => {
    if (!secret) return;
    act(() => signIn(secret)).then(() => setEntering(false));
    amend({ 'sign-in': undefined });
  }, [secret]);
  if (!who?.role) speak();
  return (
    <>
      {!entering && (who?.role ? <Shell key={who.user} own={who.user} /> : (who || lost) && <SignIn />)}
      <Messages />
    </>
  );
}
