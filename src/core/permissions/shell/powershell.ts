import { note, type Scope } from './analysis';
import { invoke } from './invoke';
import type { Arg } from './options';
import type { State } from './state';

/** Words and simple quoted strings, with nothing that PowerShell would expand, chain or redirect. */
const PLAIN_WORD = /[\w./\\:=+~-]+(?= |$)|'[ -&(-~]*'(?= |$)|"[ !#%-_a-~]*"(?= |$)/g;

const argsOf = (text: string): Arg[] =>
  (text.match(PLAIN_WORD) ?? []).map(
    (
      shown, // Cmdlets expand wildcards themselves, in quoted text too.
    ) => (/[*?[]/.test(shown) ? { shown } : { value: shown.replace(/^['"]|['"]$/g, ''), shown }),
  );

/** There is no parser for PowerShell, so only one plain command is understood. */
export function readPowerShell(line: string, state: State, scope: Scope): void {
  const text = line.trim();
  const args = text.length > 8192 ? [] : argsOf(text);
  const isPlain = args.map(({ shown }) => shown.replaceAll(' ', '')).join('') === text.replaceAll(' ', '');
  if (isPlain && !/^(['"]|(iex|invoke-expression|\.) )/i.test(text)) {
    invoke({ variables: [], args }, state, scope);
    return;
  }
  note(text, state, scope, { unknown: 'Only one plain PowerShell command can be understood.' });
  // A deny that is plainly there must not weaken into an ask.
  for (const piece of text.split(/[;|&(){}\r\n]+/)) {
    invoke({ variables: [], args: argsOf(piece.slice(0, 8192)) }, state, { ...scope, incidental: true });
  }
}
