import { useEffect } from 'preact/hooks';

interface Press {
  key: string;
  /** With Control or Command. */
  chord: boolean;
  /** In a field that holds text, or takes it. */
  typing: boolean;
}

export function useShortcut(matches: (press: Press) => boolean, run: () => void): void {
  useEffect(() => {
    function hear(event: KeyboardEvent) {
      const { key, ctrlKey, metaKey, target } = event;
      const chord = ctrlKey || metaKey;
      const field = target instanceof HTMLInputElement && target.type !== 'checkbox' ? target : undefined;
      if (!matches({ key, chord, typing: chord ? Boolean(field?.value) : field !== undefined })) return;
      event.preventDefault();
      run();
    }
    addEventListener('keydown', hear);
    return () => removeEventListener('keydown', hear);
  }, []);
}
