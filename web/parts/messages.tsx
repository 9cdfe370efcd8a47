import { useEffect } from 'preact/hooks';
import { ignoreSecondClick, notice, takeBack } from '../actions.ts';
import { outage, Unreachable } from '../api.ts';
import { t } from '../words.ts';
import { Advice } from './controls.tsx';
import { useShortcut } from './shortcut.ts';

const SHOWN_MS = { plain: 6000, undoable: 30_000 };

export function Messages() {
  const [lost, shown] = [outage.use(), notice.use()];
  useEffect(() => {
    if (!shown || (shown.failed && !shown.passing)) return;
    const timer = setTimeout(() => notice.set(null), shown.undo ? SHOWN_MS.undoable : SHOWN_MS.plain);
    return () => clearTimeout(timer);
  }, [shown]);
  useEffect(() => {
    if (!lost && notice.get()?.passing) notice.set(null);
  }, [lost]);
  useShortcut(({ key, chord, typing }) => key === 'z' && chord && !typing && Boolean(notice.get()?.undo), takeBack);
  const pressing = (then: () => void) => (click: MouseEvent) => {
    ignoreSecondClick(click);
    then();
  };
  return (
    <div class="messages" role="status">
      {lost && (
        <p class="failed">
          <span>
            <Advice>
              {lost instanceof Unreachable
                ? t('The connection is lost. If Nightloom has stopped, run `npm start`. This page keeps trying.')
                : lost.message}
            </Advice>
          </span>
        </p>
      )}
      {shown && (
        <p class={shown.failed ? 'failed' : undefined}>
          <span>
            <Advice>{shown.said}</Advice>
          </span>
          {shown.undo && (
            <button
              type="button"
              class="plain"
              title="Ctrl+Z"
              aria-keyshortcuts="Control+Z"
              onClick={pressing(takeBack)}
            >
              {t('Take back')}
            </button>
          )}
          <button type="button" class="plain" onClick={pressing(() => notice.set(null))}>
            {t('Close')}
          </button>
        </p>
      )}
    </div>
  );
}
