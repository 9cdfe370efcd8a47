import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { act } from '../actions.ts';
import { messageOf } from '../api.ts';
import { Advice } from './controls.tsx';

export type Fields = (name: string) => string;

interface FormProps {
  /** The button that was pressed is a field too. */
  save: (field: Fields, form: HTMLFormElement) => Promise<unknown>;
  class?: string;
  children: ComponentChildren;
}

/** The service names a field as the API does, and so does its input. A person knows it by its label. */
function inFormsWords(form: HTMLFormElement, error: unknown): string {
  return messageOf(error)
    .replace(/^The (request's \w+|settings) (is|are) not valid\. /, '')
    .replace(/\b(?:\w+\.)*(\w+_\w+|\w+(?=: ))/g, (path, name: string) => {
      const input = form.querySelector(`[name="${name}"]`);
      return input?.ariaLabel ?? input?.closest('.field')?.firstChild?.textContent ?? path;
    });
}

export function Form({ save, children, class: name }: FormProps) {
  const busy = useRef(false);
  return (
    <form
      class={name}
      onSubmit={async (event) => {
        event.preventDefault();
        if (busy.current) return;
        const form = event.currentTarget;
        const data = new FormData(form, event.submitter);
        busy.current = true;
        await act(
          () => save((field) => String(data.get(field) ?? '').trim(), form),
          (error) => inFormsWords(form, error),
        );
        busy.current = false;
      }}
    >
      {children}
    </form>
  );
}

/** An input whose placeholder is its label. */
export function Line({ name, label, optional }: { name: string; label: string; optional?: boolean }) {
  return <input name={name} required={!optional} autocomplete="off" aria-label={label} placeholder={label} />;
}

export function Field({ name, hint, children }: { name: string; hint?: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child.
    <label class="field">
      <span>{name}</span>
      <span>
        {children}
        {hint && (
          <small>
            <Advice>{hint}</Advice>
          </small>
        )}
      </span>
    </label>
  );
}
