import { type Effects, type PathAccess, pathsFor, type Site } from '../bash/effects';
import { type Arg, literal, tableOf, wordsOf } from '../bash/options';
import { effectsOf } from '../bash/programs/programs';

export interface Cmdlet {
  name: string;
  /** What it does to the paths that it is given or piped. Without any, it takes no paths. */
  access?: PathAccess[];
  /** Parameters whose value is no path. Any other value is taken for one, so an abbreviation only makes it stricter. */
  valued?: string;
  /** Its first value is a pattern, unless `-Pattern` gives it. */
  takesPattern?: boolean;
  /** The program that it acts like when it is given just a source and a target. */
  like?: string;
  /** It can run text as commands, or change what a name stands for. */
  runsText?: boolean;
}

const FILTERS = 'filter include exclude';
const TEXT = 'encoding value';

/** Each key is a cmdlet and its aliases. Those after a slash are programs of their own outside Windows. */
const ROWS: Record<string, Omit<Cmdlet, 'name'>> = {
  'Get-ChildItem gci dir / ls': { access: ['place'], valued: `${FILTERS} depth attributes` },
  'Get-Item gi': { access: ['place'], valued: FILTERS },
  'Test-Path': { access: ['place'], valued: 'pathtype' },
  'Resolve-Path rvpa': { access: ['place'] },
  'Get-Content gc type / cat': { access: ['read'], valued: 'totalcount head first tail last encoding delimiter' },
  'Get-FileHash': { access: ['read'], valued: 'algorithm' },
  'Select-String sls': { access: ['read'], valued: 'pattern context encoding', takesPattern: true },
  'Remove-Item ri del erase rd / rm rmdir': { access: ['change'], valued: FILTERS },
  'New-Item ni': { access: ['change'], valued: 'itemtype' },
  'Set-Content': { access: ['change'], valued: TEXT },
  'Add-Content / ac': { access: ['change'], valued: TEXT },
  'Clear-Content clc': { access: ['change'] },
  'Out-File': { access: ['change'], valued: 'encoding width' },
  'Tee-Object / tee': { access: ['change'], valued: 'variable' },
  'Rename-Item ren rni': { access: ['read', 'change'] },
  'Copy-Item cpi copy / cp': { access: ['read', 'change'], valued: FILTERS, like: 'cp' },
  'Move-Item mi move / mv': { access: ['read', 'change'], valued: FILTERS, like: 'mv' },
  'Select-Object select': {},
  'Where-Object where ?': {},
  'Sort-Object / sort': {},
  'Group-Object group': {},
  'Measure-Object measure': {},
  'Get-Unique gu': {},
  'Format-Table ft': {},
  'Format-List fl': {},
  'Out-String': {},
  'Out-Null': {},
  'ConvertTo-Json': {},
  'ConvertFrom-Json': {},
  'Write-Output echo write': {},
  'Write-Host': {},
  'Get-Location gl pwd': {},
  'Get-Date': {},
  'Start-Sleep / sleep': {},
  'Invoke-Expression iex': { runsText: true },
  'Invoke-Command icm': { runsText: true },
  'Set-Alias sal': { runsText: true },
  'New-Alias nal': { runsText: true },
};

function cmdletsOf(aliasesIn: (key: string) => string) {
  const rows = Object.entries(ROWS).map(([key, row]) => [
    aliasesIn(key).toLowerCase(),
    { ...row, name: wordsOf(key)[0] ?? '' },
  ]);
  return tableOf<Cmdlet>(Object.fromEntries(rows));
}

const ON_WINDOWS = cmdletsOf((key) => key.replace('/', ''));
const ELSEWHERE = cmdletsOf((key) => key.replace(/\/.*/, ''));

export const findCmdlet = (name: string, platform: NodeJS.Platform) =>
  (platform === 'win32' ? ON_WINDOWS : ELSEWHERE).get(name.toLowerCase());

/** `env:`, `function:` and the registry are drives too. */
export const isOtherDrive = (path = '') => /^[^:]{2,}:/.test(path);

export interface CmdletArg extends Arg {
  /** The lower-case name of the parameter that stands before it. */
  parameter?: string;
}

/** `pipesFiles` says that its input may be files, which a cmdlet takes in place of paths. */
export function cmdletEffects(
  cmdlet: Cmdlet,
  values: CmdletArg[],
  parameters: string[],
  pipesFiles: boolean,
  site: Site,
): Effects {
  const { access = [], valued = '', takesPattern, runsText } = cmdlet;
  if (runsText) return { unknown: 'It can run text as commands.' };
  const given = values.filter(({ parameter = '' }) => !wordsOf(`${valued} erroraction`).includes(parameter));
  const hasPattern = takesPattern && !parameters.includes('pattern') && given[0]?.parameter === undefined;
  const paths = access.length === 0 ? [] : given.slice(hasPattern ? 1 : 0);
  const changes = access.includes('change');
  const isOdd = paths.some(({ value }) => isOtherDrive(value));
  if (isOdd && changes) return { unknown: 'It can change what a name stands for.' };
  const takesPipedPaths = pipesFiles && !/^(Out|Tee|Set|Add)-/.test(cmdlet.name);
  const reached = [...paths, ...(takesPipedPaths ? [{ shown: 'the piped files' }] : [])];
  const isRecursive = cmdlet.like !== undefined || parameters.some((name) => 'recurse'.startsWith(name));
  const isInOrder =
    reached.length === 2 && paths[0]?.parameter?.startsWith('d') !== true && !/^[lp]/.test(paths[1]?.parameter ?? '');
  if (cmdlet.like && isInOrder && !takesPipedPaths) {
    const operands = [literal('-r'), literal('--'), ...paths.map((arg) => pathOf(arg, 'read'))];
    return { ...effectsOf(cmdlet.like, operands, site), operation: undefined };
  }
  return {
    onlyReads: !changes && !isOdd,
    takesData: true,
    onlyExact: access.length > 0,
    paths: access.flatMap((kind) =>
      pathsFor(
        kind,
        reached.map((arg) => pathOf(arg, kind)),
        isRecursive && kind !== 'place' ? {} : undefined,
      ),
    ),
  };
}

/** Cmdlets expand wildcards themselves, even in quoted text. A listing stays in the folder before the wildcard. */
function pathOf(arg: Arg, access: PathAccess): Arg {
  const { value, shown } = arg;
  if (value === undefined || !/[*?[`]/.test(value)) return arg;
  const folder = /^([^*?[`]*[\\/])?[^\\/]*$/.exec(value);
  return access === 'place' && folder ? literal(folder[1] ?? '.') : { shown };
}
