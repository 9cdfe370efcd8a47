import { useLayoutEffect, useState } from 'preact/hooks';

export interface Cell<T> {
  get(): T;
  set(value: T): void;
  /** Reads it in a component, which is drawn again when it changes. */
  use(): T;
}

export function cell<T>(value: T): Cell<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of [...listeners]) listener();
    },
    use: function useCell() {
      const [, show] = useState(() => value);
      useLayoutEffect(() => {
        const listener = () => show(() => value);
        listener();
        listeners.add(listener);
        return () => listeners.delete(listener);
      }, []);
      return value;
    },
  };
}

/** A choice that this browser keeps, where it lets a page keep anything. Empty when none was made. */
export function preference(name: string): Cell<string> {
  const key = `nightloom.${name}`;
  const stored = cell('');
  try {
    stored.set(localStorage.getItem(key) ?? '');
  } catch {
    return stored;
  }
  return {
    ...stored,
    set(value) {
      stored.set(value);
      localStorage.setItem(key, value);
    },
  };
}
