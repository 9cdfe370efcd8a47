export interface Check {
  name: string;
  /** `skipped`: it needs something that failed. Only `failed` makes the command fail. */
  state: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  mend: string | null;
}

export const ok = (name: string, detail: string): Check => ({ name, state: 'ok', detail, mend: null });
export const skipped = (name: string, detail: string): Check => ({ name, state: 'skipped', detail, mend: null });
export const warning = (name: string, detail: string, mend: string): Check => ({
  name,
  state: 'warning',
  detail,
  mend,
});
export const failed = (name: string, detail: string, mend: string): Check => ({ name, state: 'failed', detail, mend });
