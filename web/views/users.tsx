import { deed } from '../actions.ts';
import { api, isMissing } from '../api.ts';
import { Section } from '../parts/controls.tsx';
import { type Fields, Form, Line } from '../parts/form.tsx';
import { go } from '../place.ts';
import { t } from '../words.ts';

async function add(field: Fields) {
  const params = { user: field('user') };
  const known = await api
    .get('/v1/users/{user}', { params })
    .catch((error) => (isMissing(error) ? null : Promise.reject(error)));
  if (known) throw new Error(t('There is already a user named “{user}”.', params));
  await api.put('/v1/users/{user}', { params });
  go('settings', params);
  return deed(t('Added “{user}”. These are their settings. A token lets them sign in.', params));
}

export function Users() {
  return (
    <Section title={t('Users')}>
      <p class="faint">{t('Each user has notes of their own, and sees no one else’s.')}</p>
      <Form class="inline" save={add}>
        <Line name="user" label={t('Name of a new user')} />
        <button type="submit">{t('Add a user')}</button>
      </Form>
    </Section>
  );
}
