import { type Deed, deed } from '../actions.ts';
import { api, type Input } from '../api.ts';
import { Section } from '../parts/controls.tsx';
import { Field, type Fields, Form } from '../parts/form.tsx';
import type { Reader } from '../reader.ts';
import { chooseTheme, themeChoice } from '../theme.ts';
import { languageChoice, t } from '../words.ts';
import { DIGEST_NAMES } from './digests.tsx';
import { Feeds } from './feeds.tsx';
import { Plugins } from './plugins.tsx';
import { Tokens } from './tokens.tsx';
import { Users } from './users.tsx';

type Patch = NonNullable<Input<'put', '/v1/users/{user}'>['body']>;
type Choices = NonNullable<Patch['settings']>;

const DIGEST_KINDS = Object.keys(DIGEST_NAMES) as (keyof typeof DIGEST_NAMES)[];
const LANGUAGES = { en: 'English', 'zh-CN': '简体中文' };

const CHANNELS = { webhook: 'Webhook', telegram: 'Telegram', desktop: 'Desktop' };

const savedBut = (problem: string): Deed => ({
  said: `${t('Saved, but it will not work yet.')} ${problem}`,
  failed: true,
});

async function sendTest(user: string): Promise<Deed> {
  const { items } = await api.post('/v1/users/{user}/notifications/check', { params: { user } });
  const results = items.map(({ channel, error }) => `${CHANNELS[channel]}: ${error ?? t('The test arrived.')}`);
  const said = results.join(' ') || t('There is nowhere to send it. Give a webhook or a Telegram chat.');
  return { said, failed: items.length === 0 || items.some(({ error }) => error) };
}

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
  async function save(field: Fields) {
    await api.put('/v1/users/{user}', { params: { user }, body: patch(field) });
    const { reason } = (await api.get('/v1/users/{user}/overview', { params: { user } })).model;
    return field('model') && reason ? savedBut(reason) : deed(t('Saved.'));
  }
  const languages = { '': t('Automatic'), ...(language && { [language]: language }), ...LANGUAGES };
  return (
    <Section title={t('General')}>
      <Form save={save}>
        <Field name={t('Time zone')} hint={t('Days, reviews and reminders follow it.')}>
          <input name="timezone" list="zones" defaultValue={timezone ?? ''} placeholder={overview.timezone} />
        </Field>
        <datalist id="zones">
          {Intl.supportedValuesOf('timeZone').map((zone) => (
            <option key={zone} value={zone} />
          ))}
        </datalist>
        <Field name={t('Language')} hint={t('Of digests and reminders, and of this page for this user.')}>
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

function Notifications({ user, profile, overview }: Reader) {
  const { notify, digests } = profile.settings as Choices;
  const told: string[] = digests?.notify ?? ['daily-review', 'weekly-review'];
  const patch = (field: Fields): Patch => ({
    settings: {
      digests: { notify: DIGEST_KINDS.filter((kind) => field(kind)) },
      notify: {
        webhook_url: field('webhook_url') || null,
        webhook_secret: field('webhook_url') ? field('webhook_secret') || undefined : null,
        telegram_chat_id: field('telegram_chat_id') || null,
      },
    },
  });
  async function save(field: Fields) {
    await api.put('/v1/users/{user}', { params: { user }, body: patch(field) });
    if (field('test')) return sendTest(user);
    if (!field('telegram_chat_id') || overview.telegram_bot) return deed(t('Saved.'));
    return savedBut(t('There is no Telegram bot. The operator sets one up with `NIGHTLOOM_TELEGRAM_TOKEN`.'));
  }
  return (
    <Section title={t('Notifications')}>
      <Form save={save}>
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
          <input name="webhook_url" type="url" defaultValue={notify?.webhook_url ?? ''} />
        </Field>
        <Field name={t('Webhook secret')} hint={t('Make one with `echo whsec_$(openssl rand -base64 32)`.')}>
          <input
            name="webhook_secret"
            type="password"
            autocomplete="new-password"
            placeholder={notify?.webhook_url ? t('Unchanged') : ''}
          />
        </Field>
        <Field name={t('Telegram chat')}>
          <input name="telegram_chat_id" defaultValue={String(notify?.telegram_chat_id ?? '')} />
        </Field>
        <p class="buttons">
          <button type="submit">{t('Save')}</button>
          <button type="submit" class="plain" name="test" value="yes">
            {t('Save and send a test')}
          </button>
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
          {reader.operator && <Users />}
        </div>
      </div>
    </>
  );
}
