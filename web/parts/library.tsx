import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { reveal } from '../scroll.ts';

interface Props {
  /** A phone has room for one half: this says that it is the desk. */
  open: boolean;
  back: { to: string; name: string };
  shelf: ComponentChildren;
  children: ComponentChildren;
}

/** A list, and beside it the item that was chosen. */
export function Library({ open, back, shelf, children }: Props) {
  return (
    <div class={`library ${open ? 'reading' : ''}`}>
      <div class="shelf">{shelf}</div>
      <div class="desk">
        {open && (
          <a class="back" href={back.to}>
            ‹ {back.name}
          </a>
        )}
        {children}
      </div>
    </div>
  );
}

/** The heading of what has been opened. The keyboard goes on from here. */
export function Title({ children }: { children: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    reveal(document.body, 'start');
  }, []);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {children}
    </h1>
  );
}
