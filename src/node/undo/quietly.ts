/** For files that another process may remove at any moment, and whose absence the caller handles. */
export function quietly<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}
