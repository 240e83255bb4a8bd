import type { Problem } from '../../engine';

const keyOf = ({ path, message }: Problem) => `${path}\n${message}`;

/** The errors that were not there before. An edit moves lines, so an error is known by its file and message. */
export function newErrors(before: readonly Problem[], after: readonly Problem[]): Problem[] {
  const errorsOf = (problems: readonly Problem[]) =>
    Map.groupBy(
      problems.filter(({ severity }) => severity === 'error'),
      keyOf,
    );
  const old = errorsOf(before);
  return [...errorsOf(after)].flatMap(([key, errors]) => {
    const earlier = old.get(key) ?? [];
    const stayed = (error: Problem) => Number(earlier.some(({ line }) => line === error.line));
    return errors.toSorted((a, b) => stayed(a) - stayed(b)).slice(0, Math.max(0, errors.length - earlier.length));
  });
}
