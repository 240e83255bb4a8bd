import * as z from 'zod';
import { messageOf, ToolError } from '../../base/errors';
import { headOf, oneLine } from '../../base/strings';
import { within } from '../../base/time';
import { changeAction, failingAction } from '../../files/edit/change-action';
import type { Editing } from '../../files/edit/plan';
import type { FileServices } from '../../files/file-services';
import { checkStillLeadsThere, isOpenToModel, openFile, type Target, targetOf } from '../../files/open-file';
import { TextFile } from '../../files/text-file';
import type { Language, Position, RenamedFile, SourceLocation } from '../../language/language';
import { locate } from '../../language/locate';
import { atMost, placeText, problemLines } from '../../language/report';
import type { RequiredPermission } from '../../permissions/decision';
import { lineStarts } from '../../text/lines';
import { FILE_PATH_SYNONYMS } from '../../tool-api/arguments';
import { type Action, defineTool, type Tool, type ToolContext } from '../../tool-api/tool';

const DESCRIPTION = `Ask the editor's language server. diagnostics and symbols cover the file. definition, references, \
hover and rename take a symbol that occurs in it, with its line if the name has several meanings there. rename \
changes every file that uses the symbol.`;

const schema = z.object({
  operation: z.enum(['diagnostics', 'definition', 'references', 'hover', 'symbols', 'rename']),
  filePath: z.string().min(1),
  symbol: z.string().optional(),
  line: z.int().min(1).optional(),
  character: z.int().min(1).optional().describe('With line, in place of symbol'),
  newName: z.string().optional(),
});

const ANSWER_SECONDS = 30;
const MAX_PLACES = 100;
const MAX_SYMBOLS = 300;
const MAX_HOVER = 4000;
const NO_ANSWER =
  'Nothing found. The file may have no language server, or it is still starting; grep works without one.';

interface Query {
  input: z.output<typeof schema>;
  target: Target;
  context: ToolContext;
  services: FileServices;
  language: Language;
}

const ANSWERS = {
  async diagnostics({ target, language, context }: Query) {
    const problems = await language.problems(target.path);
    if (!problems) return 'No language server has reported on this file. Run the compiler or linter to be sure.';
    return problemLines(problems, context, MAX_PLACES, target.path).join('\n') || 'No errors or warnings.';
  },
  async symbols({ target, language }: Query) {
    const symbols = await language.symbols(target.path);
    const lines = symbols.map(
      ({ line, depth, kind, name }) => `${line + 1}|${'  '.repeat(depth)}${kind} ${oneLine(name, 100)}`,
    );
    return atMost(lines, MAX_SYMBOLS).join('\n');
  },
  definition: async (query: Query) => listed(await query.language.definitions(await symbolOf(query)), query),
  references: async (query: Query) => listed(await query.language.references(await symbolOf(query)), query),
  async hover(query: Query) {
    const symbol = await symbolOf(query);
    // A hover quotes the declaration, wherever that is.
    const homes = await query.language.definitions(symbol);
    if (homes.some(({ path }) => !mayShow(path, query))) return 'It is declared in a file that the read rules guard.';
    return headOf(await query.language.hover(symbol), MAX_HOVER);
  },
};

export function lspTool(services: FileServices, language: Language): Tool {
  return defineTool({
    name: 'lsp',
    permission: 'lsp',
    schema,
    synonyms: { ...FILE_PATH_SYNONYMS, column: 'character' },
    describe: () => DESCRIPTION,
    prepare(input, context) {
      const { operation, filePath } = input;
      const target = targetOf(filePath, context.workspace, services);
      const query = { input, target, context, services, language };
      const title = `${operation} ${input.symbol ? `${input.symbol} in ` : ''}${target.shown}`;
      const needs: RequiredPermission[] = [
        { kind: 'subject', name: 'lsp', subject: target.shown },
        { kind: 'path', name: 'read', path: filePath },
      ];
      if (operation === 'rename') return rename(query, needs);
      return {
        title,
        needs,
        async run() {
          checkStillLeadsThere(target, services);
          await textOf(query);
          return { output: (await inTime(ANSWERS[operation](query), context)) || NO_ANSWER };
        },
      };
    },
  });
}

async function inTime<T>(work: Promise<T>, { signal }: ToolContext): Promise<T> {
  const answer = await within(ANSWER_SECONDS * 1000, work, signal).catch((error: unknown) => {
    throw error instanceof ToolError ? error : new ToolError(`The language server says: ${messageOf(error)}`);
  });
  signal.throwIfAborted();
  if (answer === undefined) throw new ToolError(`The language server did not answer in ${ANSWER_SECONDS} s. Use grep.`);
  return answer;
}

async function textOf({ target, context, services }: Query): Promise<string> {
  const { bytes, content } = await openFile(target, context.workspace, services);
  if (!content) throw new ToolError(`${target.shown} ${bytes ? 'is a binary file' : 'does not exist'}.`);
  return content.text;
}

const symbolOf = async (query: Query) => locate(query.target.path, await textOf(query), query.input, query.language);

const mayShow = (path: string, { target, context }: Query) => path === target.path || context.policy.mayRead(path);

async function listed(places: readonly SourceLocation[], query: Query): Promise<string> {
  const { context, services } = query;
  const readable = places.filter(({ path }) => mayShow(path, query));
  const lines: string[] = [];
  for (const [path, own] of Map.groupBy(readable.slice(0, MAX_PLACES), (place) => place.path)) {
    const mayQuote = path === query.target.path || isOpenToModel(path, context, services);
    const target = targetOf(path, context.workspace, services);
    const text = mayQuote ? await textOf({ ...query, target }).catch(() => '') : '';
    const source = text.split('\n');
    lines.push(
      ...own.map((place) => `${placeText(place, context)} ${oneLine(source[place.line] ?? '', 200)}`.trimEnd()),
    );
  }
  const guarded = places.length - readable.length;
  const note = guarded > 0 ? [`(${guarded} left out by the read rules.)`] : [];
  return [...atMost(lines, MAX_PLACES, readable.length), ...note].join('\n');
}

async function rename(query: Query, needs: RequiredPermission[]): Promise<Action> {
  const { input, target, context, services, language } = query;
  const { newName } = input;
  if (!newName) throw new ToolError('rename needs newName.');
  try {
    const symbol = await inTime(symbolOf(query), context);
    const files = await inTime(language.rename(symbol, newName), context);
    if (files.length === 0) throw new ToolError(NO_ANSWER);
    const paths = files.map(({ path }) => path);
    const action = await changeAction(services, context, paths, (planner) =>
      Promise.all(files.map((file) => planner.edit(file.path, renaming(file, symbol.name)))),
    );
    return { ...action, title: `rename ${symbol.name} to ${newName}`, needs: [...needs, ...action.needs] };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    const mayReveal = isOpenToModel(target.path, context, services);
    return failingAction({ title: `rename in ${target.shown}`, needs }, error, mayReveal);
  }
}

/** Turns a language server's edits into ours, after checking that it saw the text that we see. */
function renaming({ path, edits }: RenamedFile, oldName: string): Editing {
  return (content) => {
    const starts = lineStarts(content.text);
    const offsetOf = ({ line, character }: Position) => (starts[line] ?? content.text.length) + character;
    const replacements = edits
      .map(({ start, end, text }) => ({ start: offsetOf(start), end: offsetOf(end), text: content.normalise(text) }))
      .sort((a, b) => a.start - b.start || a.end - b.end);
    const fits = replacements.every(
      ({ start, end }, index) =>
        start >= (replacements[index - 1]?.end ?? 0) &&
        end <= content.text.length &&
        (start === end || content.text.slice(start, end).includes(oldName)),
    );
    if (fits && content instanceof TextFile) return { replacements };
    throw new ToolError(`The language server's changes do not fit ${path}. Try again, or rename with edits.`);
  };
}
