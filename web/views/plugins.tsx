import { useState } from 'preact/hooks';
import { deed } from '../actions.ts';
import { api, type Item } from '../api.ts';
import { usePages } from '../load.ts';
import { Action, Advice, Await, More, Section } from '../parts/controls.tsx';
import { Field, type Fields, Form } from '../parts/form.tsx';
import type { Reader } from '../reader.ts';
import { t } from '../words.ts';

type Props = { plugin: Item<'/v1/users/{user}/plugins'> } & Reader;

const labelOf = (name: string) =>
  name
    .replaceAll('_', ' ')
    .replace(/^url$/, 'URL')
    .replace(/^./, (first) => first.toUpperCase());

/** Saving replaces all of the settings, so a user cannot save where that would need, or lose, one of the operator's. */
function needsOperator({ plugin: { schema, one_of, settings, secrets } }: Props): boolean {
  const reserved = (name: string) => Boolean(schema[name]?.operator_only);
  const needed = Object.keys(schema).filter((name) => schema[name]?.required && schema[name].default === undefined);
  return (
    [...needed, ...Object.keys(settings), ...secrets].some(reserved) || (one_of.length > 0 && one_of.every(reserved))
  );
}

function PluginForm({ plugin, user, operator }: Props) {
  const { id, schema, settings, secrets } = plugin;
  const allowed = Object.entries(schema).filter(([, field]) => operator || !field.operator_only);
  const sources = plugin.one_of.filter((name) => allowed.some(([each]) => each === name));
  const [source, setSource] = useState(
    sources.find((name) => name in settings || secrets.includes(name)) ?? sources[0],
  );
  const fields = allowed.filter(([name]) => name === source || !sources.includes(name));
  async function save(given: Fields) {
    const lost = fields.filter(([name]) => secrets.includes(name) && !given(name)).map(([name]) => labelOf(name));
    if (
      lost.length > 0 &&
      !confirm(t('Save without {names}? What is stored will be forgotten.', { names: lost.join(', ') }))
    )
      return;
    const values = fields.flatMap(([name, { type }]): [string, string | number | boolean][] => {
      if (type === 'boolean') return [[name, Boolean(given(name))]];
      return given(name) ? [[name, type === 'number' ? Number(given(name)) : given(name)]] : [];
    });
    await api.put('/v1/users/{user}/plugins/{plugin}', {
      params: { user, plugin: id },
      body: { settings: Object.fromEntries(values) },
    });
    return deed(t('Saved.'));
  }
  return (
    <Form save={save}>
      {sources.length > 1 && (
        <Field name={t('Read from')}>
          <select value={source} onChange={(event) => setSource(event.currentTarget.value)}>
            {sources.map((name) => (
              <option key={name} value={name}>
                {labelOf(name)}
              </option>
            ))}
          </select>
        </Field>
      )}
      {fields.map(([name, field]) => {
        const input = {
          name,
          placeholder: secrets.includes(name) ? t('Give it again to keep it') : String(field.default ?? ''),
          required: name === source || (field.required && field.default === undefined),
        };
        return (
          <Field key={name} name={labelOf(name)} hint={field.description}>
            {field.type === 'boolean' ? (
              <input name={name} type="checkbox" defaultChecked={Boolean(settings[name] ?? field.default)} />
            ) : field.secret ? (
              <input {...input} type="password" autocomplete="new-password" />
            ) : (
              <input {...input} defaultValue={String(settings[name] ?? '')} />
            )}
          </Field>
        );
      })}
      <p class="buttons">
        <button type="submit">{t(plugin.enabled ? 'Save' : 'Turn on')}</button>
      </p>
    </Form>
  );
}

function Plugin(props: Props) {
  const { plugin, user, operator } = props;
  const [params, job] = [{ user, plugin: plugin.id }, { job: plugin.id }];
  return (
    <details class="plugin">
      <summary>
        {plugin.id}{' '}
        <span class={plugin.error ? 'bad' : 'faint'}>
          {plugin.enabled ? `${t('on')} · ${t('{n} {note|notes}', { n: plugin.notes ?? 0 })}` : t('off')}
        </span>
      </summary>
      <p class="faint">{plugin.summary}</p>
      {[plugin.error, ...plugin.warnings].map(
        (text) =>
          text && (
            <p key={text} class="bad">
              <Advice>{text}</Advice>
            </p>
          ),
      )}
      {plugin.enabled && (
        <p class="verbs">
          <Action
            run={() =>
              api
                .post('/v1/users/{user}/plugins/{plugin}/sync', { params })
                .then(() => deed(t('Asked {job} to run.', job)))
            }
          >
            {t('Sync now')}
          </Action>
          <Action
            run={() =>
              api.delete('/v1/users/{user}/plugins/{plugin}', { params }).then(() => deed(t('Turned {job} off.', job)))
            }
            sure={t('Turn it off? Its settings are forgotten, and its notes stay.')}
          >
            {t('Turn off')}
          </Action>
        </p>
      )}
      {!operator && needsOperator(props) ? <p>{t('Only the operator can set it up.')}</p> : <PluginForm {...props} />}
    </details>
  );
}

export function Plugins(reader: Reader) {
  const { user } = reader;
  const list = usePages(
    'plugins',
    (cursor, signal) => api.get('/v1/users/{user}/plugins', { params: { user }, query: { cursor }, signal }),
    [user],
  );
  return (
    <Section title={t('Plugins')}>
      <Await of={list}>
        {({ items }) =>
          items.length === 0 ? (
            <p class="faint">{t('None is installed. The operator names them in NIGHTLOOM_PLUGINS.')}</p>
          ) : (
            items.map((plugin) => <Plugin key={plugin.id} plugin={plugin} {...reader} />)
          )
        }
      </Await>
      <More of={list} />
    </Section>
  );
}
