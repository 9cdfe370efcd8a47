import { Problem } from '../problem.ts';

/** Whether each failure would only happen again. */
const PERMANENT = {
  bad_url: true,
  private_address: true,
  too_many_redirects: true,
  too_large: true,
  timeout: false,
  unreachable: false,
};

export type OutboundCode = keyof typeof PERMANENT;

/** A request that got no usable answer. Paths and queries often hold tokens, so the message names at most the host. */
export class OutboundError extends Problem {
  readonly code: OutboundCode;
  readonly permanent: boolean;

  constructor(code: OutboundCode, message: string) {
    super(PERMANENT[code] ? 'invalid' : 'unavailable', message);
    this.code = code;
    this.permanent = PERMANENT[code];
  }
}
