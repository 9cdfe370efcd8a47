import type { ComponentChildren } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { act, type Change, ignoreSecondClick } from '../actions.ts';
import type { Loaded } from '../load.ts';
import { moment, relative, t } from '../words.ts';

interface SectionProps {
  title: string;
  aside?: ComponentChildren;
  children?: ComponentChildren;
}

export function Section({ title, aside, children }: SectionProps) {
  const id = useId();
  return (
    <section aria-labelledby={id} tabIndex={-1}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Shows the data once there is any, and says why when there is none. */
export function Await<T>({ of, children }: { of: Loaded<T>; children: (data: T) => ComponentChildren }) {
  return (
    <>
      {of.error && (
        <p class="bad" role="alert">
          <Advice>{of.error}</Advice>
        </p>
      )}
      {of.data !== undefined ? children(of.data) : !of.error && <p class="loading">{t('Loading…')}</p>}
    </>
  );
}

export function More({ of }: { of: { more?: (() => void) | undefined } }) {
  return of.more ? (
    <button type="button" class="plain more" onClick={of.more}>
      {t('Show more')}
    </button>
  ) : null;
}

interface ActionProps {
  run: Change;
  /** Asked first, where there is no way back. */
  sure?: string | undefined;
  /** What it acts on, for a screen reader. */
  about?: string;
  boxed?: boolean;
  children: string;
}

export function Action({ run, sure, about, boxed, children }: ActionProps) {
  const [busy, setBusy] = useState(false);
  const home = useRef<HTMLElement | null>(null);
  async function press(click: MouseEvent & { currentTarget: HTMLElement }) {
    if (busy || (sure && !confirm(sure))) return;
    ignoreSecondClick(click);
    home.current = click.currentTarget.closest('section');
    setBusy(true);
    await act(run);
    setBusy(false);
  }
  // An undo takes its own row away, and the keyboard must not lose its place with it.
  const keepPlace = useRef((button: HTMLElement | null) => () => {
    if (document.activeElement === button) home.current?.focus({ preventScroll: true });
  });
  return (
    <button
      type="button"
      ref={keepPlace.current}
      class={boxed ? undefined : 'plain'}
      aria-label={about && `${children}: ${about}`}
      aria-disabled={busy}
      onClick={press}
    >
      {children}
    </button>
  );
}

export function When({ at }: { at: string | null | undefined }) {
  return at ? (
    <time dateTime={at} title={moment(at)}>
      {relative(at)}
    </time>
  ) : (
    <span class="faint">–</span>
  );
}

/** Words with a command between backticks. */
export function Advice({ children }: { children: string }) {
  return <>{children.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}
