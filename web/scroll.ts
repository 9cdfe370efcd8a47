import { place } from './place.ts';

/** What scrolls: the page, and the lists that scroll inside it. */
const PANES = ['html', '.results', '.detail'];
const RESTORE_MS = 10_000;

/** By step in the history. */
const offsets = new Map<number, number[]>();
let restoring = new AbortController();
let returned = false;

/** A view comes in pieces, so each new piece is scrolled back too, until the reader moves. */
function restore(tops: number[]): void {
  restoring = new AbortController();
  const { signal } = restoring;
  const apply = () => {
    for (const [index, pane] of PANES.entries()) document.querySelector(pane)?.scrollTo({ top: tops[index] });
  };
  const growth = new MutationObserver(apply);
  growth.observe(document.body, { childList: true, subtree: true });
  apply();
  const timer = setTimeout(() => restoring.abort(), RESTORE_MS);
  signal.addEventListener('abort', () => {
    growth.disconnect();
    clearTimeout(timer);
  });
  for (const type of ['wheel', 'pointerdown', 'keydown']) addEventListener(type, () => restoring.abort(), { signal });
}

/** The browser would scroll back before the view has loaded. */
export function keepScroll(): void {
  history.scrollRestoration = 'manual';
  let { view } = place.get();
  let step = 0;
  function arrive() {
    restoring.abort();
    step = history.state?.step ?? Math.random();
    history.replaceState({ step }, '');
    const tops = offsets.get(step);
    returned = tops !== undefined;
    if (tops) restore(tops);
    else if (view !== place.get().view) scrollTo(0, 0);
    ({ view } = place.get());
  }
  arrive();
  // Before `hashchange`, which draws the next view.
  addEventListener('popstate', () => {
    offsets.set(
      step,
      PANES.map((pane) => document.querySelector(pane)?.scrollTop ?? 0),
    );
  });
  addEventListener('hashchange', arrive);
}

/** Scrolls to what a link has led to, unless the reader has come back to a place of their own. */
export function reveal(element: Element | null | undefined, block: ScrollLogicalPosition = 'nearest'): void {
  if (!returned) element?.scrollIntoView({ block });
}
