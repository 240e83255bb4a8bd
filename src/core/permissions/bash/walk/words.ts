import type { ParameterExpansionPart, Word, WordPart } from 'unbash';
import type { Disk } from '../../../base/disk';
import type { Workspace } from '../../../base/workspace';
import { type Arg, literal } from '../options';
import { escapeGlob, expandBraces, expandGlob, isGlob, unescapeGlob } from './globs';
import { lookUp, NUMBER, type State, type Value } from './state';

export interface ExpansionContext {
  workspace: Workspace;
  disk: Disk;
  /** The disk is not the one that the command will see. */
  isRemote: boolean;
}

/** A stretch of a word: `written` in the line without quotes, `quoted`, or an unquoted `expansion`. */
interface Chunk {
  kind: 'written' | 'quoted' | 'expansion';
  value: Value;
}

/** Substitutions that print nothing but numbers. */
const PRINTS_NUMBERS =
  /^(\$\(|`)\s*(seq [\d $\w]+|date \+%s%?N?|nproc|id -[ug]|wc -[lcwm] ?< ?[^\s;|&]+|[^;&\n]*\| ?(wc -[lcwm]|grep -c [^\s;|&]+))\s*[)`]$/;

export const printsNumbers = (substitution: string) => substitution.length < 500 && PRINTS_NUMBERS.test(substitution);

function parameterValue({ parameter, prefix, index, operation }: ParameterExpansionPart, state: State): Value {
  if (prefix === '#') return NUMBER;
  const value = prefix || index ? undefined : lookUp(parameter, state);
  if (!operation) return value;
  if (typeof value !== 'string' || value === '') return undefined;
  if (operation.type === 'Default') return operation.operator.endsWith('+') ? undefined : value;
  return operation.type === 'Remove' ? trimmed(value, operation.operator, operation.operand.text) : undefined;
}

/** The everyday trims: `${f%.txt}`, `${f%.*}`, `${f#src/}` and their kind. */
function trimmed(value: string, operator: string, pattern: string): Value {
  const fromEnd = operator.startsWith('%');
  const [, text, star] = (fromEnd ? /^([\w./-]+)(\*?)$/.exec(pattern) : /^(?=\*?([\w./-]+)$)(\*?)/.exec(pattern)) ?? [];
  if (text === undefined) return undefined;
  if (!star && fromEnd) return value.endsWith(text) ? value.slice(0, -text.length) : value;
  if (!star) return value.startsWith(text) ? value.slice(text.length) : value;
  const at = fromEnd === (operator.length === 1) ? value.lastIndexOf(text) : value.indexOf(text);
  if (at < 0) return value;
  return fromEnd ? value.slice(0, at) : value.slice(at + text.length);
}

function writtenChunks(text: string): Chunk[] {
  return text
    .split(/(\\.)/s)
    .filter((piece) => piece !== '' && piece !== '\\\n')
    .map((piece) =>
      /^\\./s.test(piece) ? { kind: 'quoted', value: piece.slice(1) } : { kind: 'written', value: piece },
    );
}

/** `$@` and `${list[@]}` give several words even inside quotes. */
const UNKNOWN_WORDS: Chunk[] = [{ kind: 'expansion', value: undefined }];

function chunksOf(part: WordPart, state: State, inQuotes = false): Chunk[] {
  const expansion = (value: Value): Chunk[] => [{ kind: inQuotes ? 'quoted' : 'expansion', value }];
  switch (part.type) {
    case 'Literal':
      return inQuotes ? [{ kind: 'quoted', value: part.value }] : writtenChunks(part.text);
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return [{ kind: 'quoted', value: part.value }];
    case 'DoubleQuoted':
    case 'LocaleString':
      return [{ kind: 'quoted', value: '' }, ...part.parts.flatMap((child) => chunksOf(child, state, true))];
    case 'Glob':
    case 'BraceExpansion':
      return /['"$`\\]/.test(part.text) ? expansion(undefined) : [{ kind: 'written', value: part.text }];
    case 'SimpleExpansion':
      return part.text === '$@' ? UNKNOWN_WORDS : expansion(lookUp(part.text.slice(1), state));
    case 'ParameterExpansion':
      return part.text.includes('@') ? UNKNOWN_WORDS : expansion(parameterValue(part, state));
    case 'ArithmeticExpansion':
      return expansion(NUMBER);
    case 'CommandExpansion':
      if (/^(\$\(pwd\)|`pwd`)$/.test(part.text) && !state.functions.has('pwd')) return expansion(state.folder);
      return expansion(printsNumbers(part.text) ? NUMBER : undefined);
    default:
      return expansion(undefined);
  }
}

const wordChunks = (word: Word, state: State) =>
  word.parts ? word.parts.flatMap((part) => chunksOf(part, state)) : writtenChunks(word.text);

function withTilde(chunks: Chunk[], state: State, { workspace, isRemote }: ExpansionContext): Chunk[] {
  const [first, ...rest] = chunks;
  if (first?.kind !== 'written' || typeof first.value !== 'string' || isRemote) return chunks;
  const [, name = '', user, path] = /^(\w+=)?~([^/]*)(.*)$/s.exec(first.value) ?? [];
  if (user === undefined || (path === '' && rest.length > 0)) return chunks;
  const home = state.variables.has('HOME') ? lookUp('HOME', state) : workspace.home;
  const value = user === '' ? home : user === '+' ? state.folder : undefined;
  return [{ kind: 'written', value: name }, { kind: 'quoted', value }, { kind: 'written', value: path }, ...rest];
}

/** The value of a word that is neither split nor globbed, as in an assignment. */
export function scalarValue(word: Word, state: State, context: ExpansionContext): Value {
  const values = withTilde(wordChunks(word, state), state, context).map(({ value }) => value);
  if (values.every((value) => typeof value === 'string')) return values.join('');
  return values.every((value) => value === NUMBER || value === '') ? NUMBER : undefined;
}

export function heredocValue(parts: readonly WordPart[], state: State): string | undefined {
  const values = parts.flatMap((part) => chunksOf(part, state, true)).map(({ value }) => value);
  return values.every((value) => typeof value === 'string') ? values.join('') : undefined;
}

function withBraces(word: Word, chunks: Chunk[]): Chunk[][] | undefined {
  const { parts = [] } = word;
  if (!parts.some(({ type }) => type === 'BraceExpansion')) return [chunks];
  // Braces come first, so `$a{b,c}` names other variables.
  if (parts.some(({ type }, at) => type === 'BraceExpansion' && parts[at - 1]?.type === 'SimpleExpansion'))
    return undefined;
  let results: Chunk[][] = [[]];
  for (const chunk of chunks) {
    const choices =
      chunk.kind === 'written' && typeof chunk.value === 'string' ? expandBraces(chunk.value) : [chunk.value];
    if (!choices || choices.length * results.length > 1000) return undefined;
    results = results.flatMap((result) => choices.map((value) => [...result, { ...chunk, value }]));
  }
  return results.map(joinWritten);
}

function joinWritten(chunks: Chunk[]): Chunk[] {
  const length = chunks.findIndex(({ kind }) => kind !== 'written');
  const written = chunks.slice(0, length < 0 ? undefined : length);
  return [{ kind: 'written', value: written.map(({ value }) => value).join('') }, ...chunks.slice(written.length)];
}

/** Splits at the blanks in unquoted expansions. Each field is a glob, with what was quoted escaped. */
function fieldsOf(chunks: Chunk[]): string[] {
  const fields: (string | undefined)[] = [undefined];
  const append = (text: string) => fields.push((fields.pop() ?? '') + text);
  for (const { kind, value } of chunks) {
    if (kind === 'quoted') append(escapeGlob(String(value)));
    const pieces = kind === 'quoted' ? [] : kind === 'written' ? [String(value)] : String(value).split(/[ \t\n]+/);
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) fields.push(undefined);
      if (piece !== '') append(piece.replaceAll('\\', '\\\\'));
    }
  }
  return fields.filter((field) => field !== undefined);
}

function unknownArg(word: Word, chunks: Chunk[]): Arg {
  const end = chunks.findIndex(({ value }) => typeof value !== 'string');
  const known = chunks.slice(0, end).map(({ value }) => String(value));
  const maySplit = ({ kind, value }: Chunk) =>
    kind === 'expansion' && (value === undefined || /\s/.test(String(value)));
  const start = known.join('') + (chunks[end]?.value === NUMBER ? '0' : '');
  return { shown: word.text, start, splits: chunks.some(maySplit) };
}

/** The arguments that a word becomes. Runs nothing: what a substitution prints stays unknown. */
export function expandWord(word: Word, state: State, context: ExpansionContext): Arg[] {
  const { text, parts } = word;
  if (!parts && !/[~*?[]/.test(text)) return [{ value: word.value, shown: text }];
  if (parts?.length === 1 && parts[0]?.type === 'ProcessSubstitution') return [{ shown: text, isPipe: true }];
  if (/^"\$(@|\{@\})"$/.test(text) && state.positional) return state.positional.slice(1);
  const anything = [{ shown: text, splits: true }];
  const chunks = wordChunks(word, state);
  if (chunks.some(({ value }) => typeof value !== 'string'))
    return [unknownArg(word, withTilde(chunks, state, context))];

  const values: string[] = [];
  for (const alternative of withBraces(word, chunks) ?? [undefined]) {
    const expanded = alternative && withTilde(alternative, state, context);
    if (!expanded?.every(({ value }) => typeof value === 'string')) return anything;
    for (const field of fieldsOf(expanded)) {
      const paths = globbed(field, state, context);
      if (!paths) return anything;
      values.push(...paths);
    }
  }
  // What the line itself assigned is shown by its value. The environment may hold secrets, so it keeps its name.
  const names = [...text.matchAll(/\$\{?(\w+)/g)].map(([, name = '']) => name);
  const isOwn = (name: string) => /^\d/.test(name) || state.variables.has(name);
  if (names.some(isOwn) && !text.startsWith("'")) return values.map(literal);
  return values.map((value, index) => ({ value, shown: index === 0 ? text : '' }));
}

function globbed(field: string, state: State, { workspace, disk, isRemote }: ExpansionContext): string[] | undefined {
  if (isRemote || !isGlob(field)) return [unescapeGlob(field)];
  const folder = field.startsWith('/') ? '/' : state.folder;
  return state.tainted || folder === undefined ? undefined : expandGlob(field, folder, workspace, disk);
}
