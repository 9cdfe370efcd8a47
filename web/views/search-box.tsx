import { useEffect, useRef, useState } from 'preact/hooks';
import { api } from '../api.ts';
import { useLoad } from '../load.ts';
import { useShortcut } from '../parts/shortcut.ts';
import { entityHref, href, place } from '../place.ts';
import { t, titleOf } from '../words.ts';

const PAUSE_MS = 120;

interface Option {
  to: string;
  name: string;
  detail: string;
}

async function findOptions(user: string, q: string, signal: AbortSignal): Promise<Option[]> {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  const params = { user };
  const [entities, notes] = await Promise.all([
    api.get('/v1/users/{user}/entities', { params, query: { q, limit: 3 }, signal }),
    api.get('/v1/users/{user}/search', { params, query: { q, quick: true, limit: 5 }, signal }),
  ]);
  return [
    ...entities.items.map(({ id, name, mentions }) => ({
      to: entityHref(id),
      name,
      detail: `${t('Entity')} · ${t('{n} {note|notes}', { n: mentions })}`,
    })),
    ...notes.items.map((note) => ({
      to: href('notes', { q, key: note.key, quote: note.snippet }),
      name: titleOf(note),
      detail: note.snippet || note.key,
    })),
  ];
}

/** Finds notes and entities as one types. Enter searches in full, and answers a question. */
export function SearchBox({ user }: { user: string }) {
  const { view, query } = place.use();
  const asked = query.q ?? '';
  const [text, setText] = useState(asked);
  const [open, setOpen] = useState(false);
  const [chosen, setChosen] = useState(0);
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => setText(asked), [asked, view, query.id]);
  useShortcut(
    ({ key, chord, typing }) => (chord ? key === 'k' : key === '/' && !typing),
    () => {
      field.current?.focus();
      field.current?.select();
    },
  );

  const q = open ? text.trim() : '';
  const found = useLoad(async (signal) => (q ? findOptions(user, q, signal) : []), [user, q]);
  // The last options stay until the next have come, so that the list does not flicker.
  const last = useRef<Option[]>([]);
  last.current = found.data ?? (found.error ? [] : last.current);
  const options = [
    { to: href('notes', { q: text.trim() }), name: q, detail: t('Search, and answer from the notes') },
    ...last.current,
  ];

  function follow(option: Option | undefined) {
    if (option) location.hash = option.to;
    document.querySelector('main')?.focus({ preventScroll: true });
  }
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (event.isComposing || (!step && event.key !== 'Enter' && event.key !== 'Escape')) return;
    event.preventDefault();
    if (!step) return follow(event.key === 'Enter' ? options[chosen] : undefined);
    setOpen(true);
    setChosen((chosen + step) % options.length);
  }
  function show(opened: boolean) {
    setOpen(opened);
    setChosen(0);
  }

  return (
    <search class="finder">
      <input
        ref={field}
        type="text"
        enterkeyhint="search"
        role="combobox"
        autocomplete="off"
        aria-label={t('Search or ask')}
        aria-keyshortcuts="/"
        aria-controls="options"
        aria-expanded={q !== ''}
        aria-activedescendant={q ? `option-${chosen}` : undefined}
        placeholder={t('Search or ask')}
        value={text}
        onInput={(event) => {
          setText(event.currentTarget.value);
          show(true);
        }}
        onBlur={() => show(false)}
        onKeyDown={onKeyDown}
      />
      <kbd aria-hidden>/</kbd>
      <div id="options" role="listbox" tabIndex={-1} hidden={!q} onMouseDown={(event) => event.preventDefault()}>
        {q &&
          options.map((option, index) => (
            <a
              key={option.to}
              id={`option-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === chosen}
              href={option.to}
              onClick={() => follow(undefined)}
            >
              <b>{option.name}</b>
              <span class="snippet">{option.detail}</span>
            </a>
          ))}
      </div>
    </search>
  );
}
