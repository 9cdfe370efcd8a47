import { api, type Input } from '../api.ts';
import { Action, type Fields, Form, Section } from '../parts/controls.tsx';
import { Field } from '../parts/field.tsx';
import type { Reader } from '../reader.ts';
import { chooseTheme, themeChoice } from '../theme.ts';
import { languageChoice, t } from '../words.ts';
import { DIGEST_NAMES } from './digests.tsx';
import { Feeds } from './feeds.tsx';
import { Plugins } from './plugins.tsx';
import { Tokens } from './tokens.tsx';

type Patch = NonNullable<Input<'put', '/v1/users/{user}'>['body']>;
type Choices = NonNullable<Patch['settings']>;

const DIGEST_KINDS = Object.keys(DIGEST_NAMES) as (keyof typeof DIGEST_NAMES)[];
const LANGUAGES = { en: 'English', 'zh-CN': '简体中文' };

const saving = (user: string, patch: (field: Fields) => Patch) => ({
  save: (field: Fields) => api.put('/v1/users/{user}', { params: { user }, body: patch(field) }),
  done: t('Saved.'),
});

const options = (names: Record<string, string>, chosen: string | null) =>
  Object.entries(names).map(([value, name]) => (
    <option key={value} value={value} selected={value === (chosen ?? '')}>
      {name}
    </option>
  ));

function General({ user, profile: { timezone, language, settings }, overview }: Reader) {
  const evolve = (settings as Choices).graphify?.auto_evolve;
  const patch = (field: Fields): Patch => ({
    timezone: field('timezone') || null,
    language: field('language') || null,
    settings: { graphify: { auto_evolve: { enabled: Boolean(field('evolve')), model: field('model') || null } } },
  });
  const languages = { '': t('Automatic'), ...(language && { [language]: language }), ...LANGUAGES };
  return (
    <Section title={t('General')}>
      <Form {...saving(user, patch)}>
        <Field name={t('Time zone')} hint={t('Days, reviews and reminders follow it.')}>
          <input name="timezone" list="zones" defaultValue={timezone ?? ''} placeholder={overview.timezone} />
        </Field>
        <datalist id="zones">
          {Intl.supportedValuesOf('timeZone').map((zone) => (
            <option key={zone} value={zone} />
          ))}
        </datalist>
        <Field name={t('Language')} hint={t('Of digests, reminders and this page.')}>
          <select name="language">{options(languages, language)}</select>
        </Field>
        <Field name={t('Auto-evolve')}>
          <input name="evolve" type="checkbox" defaultChecked={evolve?.enabled !== false} />
          {t('Build the graph when notes have changed')}
        </Field>
        <Field name={t('Model of the graph')} hint={t('A model on the model server. Leave it empty for the default.')}>
          <input
            name="model"
            defaultValue={evolve?.model ?? ''}
            placeholder={evolve?.model ? '' : overview.model.name}
          />
        </Field>
        <p class="buttons">
          <button type="submit">{t('Save')}</button>
        </p>
      </Form>
    </Section>
  );
}

function Appearance() {
  const themes = { '': t('Automatic'), light: t('Light'), dark: t('Dark') };
  return (
    <Section title={t('This browser')}>
      <Field name={t('Theme')}>
        <select onChange={(event) => chooseTheme(event.currentTarget.value)}>
          {options(themes, themeChoice.use())}
        </select>
      </Field>
      <Field name={t('Language of the page')}>
        <select onChange={(event) => languageChoice.set(event.currentTarget.value)}>
          {options({ '': t('Automatic'), ...LANGUAGES }, languageChoice.use())}
        </select>
      </Field>
    </Section>
  );
}

function Notifications({ user, profile }: Reader) {
  const { notify, digests } = profile.settings as Choices;
  const told: string[] = digests?.notify ?? ['daily-review', 'weekly-review'];
  const patch = (field: Fields): Patch => ({
    settings: {
      digests: { notify: DIGEST_KINDS.filter((kind) => field(kind)) },
      notify: {
        webhook_url: field('url') || null,
        webhook_secret: field('url') ? field('secret') || undefined : null,
        telegram_chat_id: field('chat') || null,
      },
    },
  });
  const test = () => api.post('/v1/users/{user}/notifications/test', { params: { user } });
  return (
    <Section title={t('Notifications')}>
      <Form {...saving(user, patch)}>
        <fieldset class="field" aria-label={t('Tell me of')}>
          <span>{t('Tell me of')}</span>
          <span class="choices">
            {DIGEST_KINDS.map((kind) => (
              <label key={kind}>
                <input type="checkbox" name={kind} defaultChecked={told.includes(kind)} />
                {t(DIGEST_NAMES[kind])}
              </label>
            ))}
          </span>
        </fieldset>
        <Field name={t('Webhook URL')}>
          <input name="url" type="url" defaultValue={notify?.webhook_url ?? ''} />
        </Field>
        <Field name={t('Webhook secret')} hint={t('Make one with `echo whsec_$(openssl rand -base64 32)`.')}>
          <input
            name="secret"
            type="password"
            autocomplete="new-password"
            placeholder={notify?.webhook_url ? t('Unchanged') : ''}
          />
        </Field>
        <Field name={t('Telegram chat')}>
          <input name="chat" defaultValue={String(notify?.telegram_chat_id ?? '')} />
        </Field>
        <p class="buttons">
          <button type="submit">{t('Save')}</button>
          <Action run={test} done={t('A test is on its way.')}>
            {t('Send a test')}
          </Action>
        </p>
      </Form>
    </Section>
  );
}

export function Settings(reader: Reader) {
  return (
    <>
      <div class="headline">
        <h1>{t('Settings')}</h1>
      </div>
      <div class="halves">
        <div>
          <General {...reader} />
          <Notifications {...reader} />
          <Appearance />
        </div>
        <div>
          <Feeds {...reader} />
          <Plugins {...reader} />
          <Tokens {...reader} />
        </div>
      </div>
    </>
  );
}
