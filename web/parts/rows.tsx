import type { ComponentChildren } from 'preact';
import { usePresses } from '../place.ts';
import { More } from './controls.tsx';

interface Props<T> {
  /** Names the list in the address. */
  name: string;
  of: T[];
  first?: number;
  class?: string;
  /** Needed where a row has an action, which must stay with its item. */
  id?: (item: T) => string | number;
  children: (item: T) => ComponentChildren;
}

/** The start of a list that is all at hand, and more of it on request. */
export function Rows<T>({ name, of, first = 40, class: style, id, children }: Props<T>) {
  const [presses, more] = usePresses(name);
  const shown = first + 200 * presses;
  return (
    <>
      <ul class={style}>
        {of.slice(0, shown).map((item, index) => (
          <li key={id?.(item) ?? index}>{children(item)}</li>
        ))}
      </ul>
      <More of={{ more: of.length > shown ? more : undefined }} />
    </>
  );
}
