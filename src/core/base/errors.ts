import type { Failure, FailureKind } from '../../protocol/entries';

/** A failure whose message names the cause and the next step, fit to show a person as it is. */
export class ReinsError extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly where: Pick<Failure, 'file' | 'line' | 'awaitsReview'> = {},
  ) {
    super(message);
  }
}

/** A call that failed in a way the model can recover from. The message says how. */
export class ToolError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function failureOf(error: unknown): Failure {
  if (error instanceof ReinsError) return { kind: error.kind, message: error.message, ...error.where };
  return { kind: 'bug', message: `Reins failed unexpectedly: ${messageOf(error)}` };
}

/** For files that another process may remove at any moment, and whose absence the caller handles. */
export function quietly<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}
