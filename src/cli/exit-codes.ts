import type { FailureKind } from '../protocol/entries';

export const EXIT_FOR_WANT_OF_PERSON = 3;
export const EXIT_FOR_FAILED_CHECK = 5;

export const EXIT_BY_FAILURE: Record<FailureKind, number> = {
  provider: 1,
  key: 1,
  refusal: 1,
  store: 1,
  bug: 1,
  usage: 2,
  config: 2,
  'no-model': 2,
  limit: 4,
};

export const EXIT_BY_SIGNAL = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;
