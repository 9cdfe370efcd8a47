export type AwayCode =
  'model_unreachable' | 'model_missing' | 'model_refused' | 'model_failing' | 'model_overloaded' | 'model_paused';

/** No item can be served just now. The work stays owed and no attempt is used. The message says what to do. */
export class ModelUnavailable extends Error {
  override readonly name = 'ModelUnavailable';
  readonly code: AwayCode;

  constructor(code: AwayCode, message: string) {
    super(message);
    this.code = code;
  }
}

export type BadAnswerCode = 'model_error' | 'timeout' | 'too_long' | 'cut_short' | 'malformed' | 'ungrounded';

/** One call gave nothing usable. The message never quotes the note or the answer. */
export class BadAnswer extends Error {
  override readonly name = 'BadAnswer';
  readonly code: BadAnswerCode;

  constructor(code: BadAnswerCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function runsElsewhere(model: string): ModelUnavailable {
  return new ModelUnavailable(
    'model_refused',
    `${model} is a cloud model: it would send notes off this machine and may cost money. Choose a local model.`,
  );
}
