import type { HereDoc, Redirect, Redirection } from 'unbash';
import { type Scope, usePaths } from '../analysis';
import { pathsFor } from '../effects';
import type { Arg } from '../options';
import type { State } from './state';
import { expandWord, heredocValue, scalarValue } from './words';

function heredocText({ body, delimiter, operator }: HereDoc, state: State): string | undefined {
  const unescaped = () => body.text.replace(/\\\n|\\([$`\\])/g, '$1');
  const text = delimiter?.quoted ? body.text : body.parts ? heredocValue(body.parts, state) : unescaped();
  return operator === '<<-' ? text?.replace(/^\t+/gm, '') : text;
}

function openFile({ operator, target }: Redirect, state: State, scope: Scope): Arg | undefined {
  const files = target ? expandWord(target, state, scope) : [];
  const duplicates = operator.endsWith('&') && files.every(({ value = '' }) => /^(\d+-?|-)$/.test(value));
  if (!duplicates && operator.startsWith('<')) usePaths(pathsFor('read', files), state, scope);
  if (!duplicates && operator.includes('>')) usePaths(pathsFor('edit', files), state, scope);
  return files[0]?.value === '/dev/null' ? undefined : { shown: target?.text ?? '' };
}

/** Notes the files that are opened, and returns the command's standard input. */
export function redirect(redirects: readonly Redirection[], state: State, scope: Scope): Arg | undefined {
  let input = scope.input;
  for (const redirection of redirects) {
    let source: Arg | undefined;
    if (redirection.type === 'Redirect') source = openFile(redirection, state, scope);
    else if (redirection.type === 'HereDoc') source = { value: heredocText(redirection, state), shown: 'a heredoc' };
    else {
      const value = redirection.target && scalarValue(redirection.target, state, scope);
      source = { value: typeof value === 'string' ? value : undefined, shown: redirection.target?.text ?? '' };
    }
    const { descriptor, operator } = redirection;
    const isInput = descriptor ? descriptor.type === 'FileDescriptor' && descriptor.value === 0 : operator[0] === '<';
    if (isInput) input = source;
  }
  return input;
}

/** The redirects to and from files, for rules that were written with them, such as `echo * > *`. */
export const redirectText = (redirects: readonly Redirection[]) =>
  redirects
    .flatMap((redirection) => {
      if (redirection.type !== 'Redirect' || redirection.operator.endsWith('&')) return [];
      return redirection.target?.value === '/dev/null' ? [] : ` ${redirection.operator} ${redirection.target?.value}`;
    })
    .join('');

/** Where a file cannot be opened, the command does not run. */
export const mayFailToOpen = (redirects: readonly Redirection[]) => redirectText(redirects) !== '';
