import { type Program, pathsFor, scriptsOf } from '../effects';
import { literal, mayBeOption, Options, tableOf } from '../options';

const between = (delimiter: string) => String.raw`(?:\\.|(?!${delimiter})[^\\\n])*${delimiter}`;
/** sed lets a delimiter stand inside brackets, so brackets that hold one are not understood. */
const expression = (delimiter: string) =>
  String.raw`(?:\\.|\[(?!\^?\])(?:\[:\w+:\]|(?!${delimiter})[^[\]\n])*\]|(?!${delimiter})[^[\\\n])*${delimiter}`;
const ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|[+~]\d+|/${expression('/')}[IM]?)`;
const SUBSTITUTE = String.raw`s([/|#,:@!_])${expression(String.raw`\1`)}${between(String.raw`\1`)}[gpiIM\d]*`;

/** One sed command that only prints or filters, with the separators around it. */
const PLAIN_SED = new RegExp(
  String.raw`[\s;]*(?:${ADDRESS}(?:\s*,\s*${ADDRESS})?\s*!?\s*)?(?:\{|(?:${SUBSTITUTE}|y/${between('/')}${between('/')}|[pPdDnNgGhHxl=}]|[qQ]\d*)(?=\s*(?:[;\n}]|$)))[\s;]*`,
  'gy',
);

const sed: Program = (args) => {
  const options = new Options(args, { valued: '-e --expression -f --file -l --line-length -i?' });
  const files = [...options.operands];
  const scripts = options.has('-e --expression -f --file') ? options.valuesOf('-e --expression') : files.splice(0, 1);
  const inPlace = options.has('-i -I --in-place');
  const rest = scripts.map(({ value }) => value?.replace(PLAIN_SED, '') ?? '?').join('\n');
  const named = (pattern: RegExp) => [...rest.matchAll(pattern)].map(([, text = '']) => literal(text));
  const runsInput = /(?:^|[;{\d$/])[gpiI]*e[gpiI]*\s*(?:[;}]|$)/m.test(rest);
  return {
    onlyReads: rest.trim() === '' && !inPlace && !options.has('-f --file') && !args.some(mayBeOption),
    takesData: true,
    onlyExact: true,
    unknown: runsInput ? 'Its `e` runs the text that it reads.' : undefined,
    launches: scriptsOf(named(/(?:^|[;{\d$/])\s?e (.+)$/gm)),
    paths: [
      ...pathsFor('read', [...files, ...options.valuesOf('-f --file'), ...named(/(?:^|[;{\d$/])\s?[rR] ?(\S+)$/gm)]),
      ...pathsFor('change', [...(inPlace ? files : []), ...named(/(?:^|[;{\d$/|#])[gpi ]*[wW] ?(\S+)$/gm)]),
    ],
  };
};

const awk: Program = (args) => {
  const options = new Options(args, { valued: '-F -v -f -e -i --file --source --include --field-separator --assign' });
  const files = options.operands.filter(({ value = '' }) => !/^\w+=/.test(value));
  const programs = options.has('-f --file -e --source') ? options.valuesOf('-e --source') : files.splice(0, 1);
  const text = programs.map(({ value }) => value ?? 'system').join('\n');
  const printed = text.slice(text.search(/print|$/));
  const isPlain = !/system|getline|ARG[VC]|ENVIRON|SYMTAB|@/.test(text) && !/[>|]/.test(printed);
  const named = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, name = '']) => literal(name));
  const inPlace = options.valuesOf('-i --include').some(({ value }) => value?.startsWith('inplace'));
  return {
    onlyReads:
      isPlain && options.options.every(({ name }) => name === '-F' || name === '-v') && !args.some(mayBeOption),
    takesData: isPlain,
    onlyExact: true,
    paths: [
      ...pathsFor('read', [...files, ...named(/getline[^<;]{0,40}<\s*"([^"]+)"/g)]),
      ...pathsFor('change', [...(inPlace ? files : []), ...named(/print[^>;]{0,200}>>?\s*"([^"]+)"/g)]),
    ],
  };
};

/** With -n, -p or -i, perl and ruby treat their operands as sed does. */
const oneLiner: Program = (args) => {
  const options = new Options(args, { valued: '-e -E -I -r -M? -m? -i? -F?' });
  const files = options.operands.slice(options.has('-e -E') ? 0 : 1);
  return {
    onlyExact: true,
    paths: [
      ...pathsFor('read', options.has('-n -p') ? files : []),
      ...pathsFor('change', options.has('-i') ? files : []),
    ],
  };
};

/** Programs that take a script of their own. */
export const SCRIPTED = tableOf<Program>({ 'sed gsed': sed, 'awk gawk mawk nawk': awk, 'perl ruby': oneLiner });
